import type { LookBack, WorkerHolder } from "@/lib/features/look-back/model/api";
import { formatDuration } from "@/lib/model/duration";
import type { ReactNode } from "react";
import { taskUrl } from "../api/url";
import { TimeChart, type ChartExtras } from "../charts/time-chart";
import { useTaskColor } from "../charts/use-task-color";
import { Link, None, Panel } from "../ui";
import { formatShare, formatSmall } from "./format";
import { useRange } from "./use-range";

const PALETTE = Array.from({ length: 12 }, (_, hue) => `var(--color-task-${hue})`);

function nameOf({ task, rule }: WorkerHolder): string {
  return rule ? `Rule ${rule}` : (task ?? "All others");
}

/** A task keeps the colour that it has elsewhere, unless a holder above it has taken that. */
function colorsOf(holders: readonly WorkerHolder[], colorOf: (task: string) => string): string[] {
  const colors: string[] = [];
  for (const { task } of holders) {
    const wanted = task === null ? [] : [colorOf(task), ...PALETTE];
    colors.push(wanted.find((color) => !colors.includes(color)) ?? "var(--color-edge)");
  }
  return colors;
}

export function HoldersPanel({ lookBack, extras }: { lookBack: LookBack; extras: ChartExtras }): ReactNode {
  const { holders, points } = lookBack;
  const { range, jobsUrl } = useRange();
  const colors = colorsOf(holders, useTaskColor());
  const series = holders.map((holder, index) => ({
    label: nameOf(holder),
    color: colors[index] ?? "",
    value: ({ step }: { step: number }) => holder.workers[step] ?? 0,
  }));
  return (
    <Panel title="Who held the workers" note="The mean number at each step, running jobs included" flush>
      <div className="grid max-lg:divide-y lg:grid-cols-[minmax(0,1fr)_26rem] lg:divide-x">
        <div className="min-w-0 px-3 py-2.5">
          <TimeChart
            label="Workers held"
            kind="bar"
            height={264}
            points={points.map(({ at }, step) => ({ at, step }))}
            series={series}
            format={formatSmall}
            {...extras}
          />
        </div>
        <div className="min-w-0 px-3 py-2">
          <table aria-label="Ranking" className="w-full table-fixed">
            <thead className="text-xs text-muted">
              <tr className="h-7 text-right *:font-medium">
                <th className="text-left">Task or rule</th>
                <th className="w-14">Share</th>
                <th className="w-12" title="The most workers that it held over one second">
                  Peak
                </th>
                <th className="w-22 max-sm:hidden">Worker time</th>
                <th className="w-10">
                  <span className="sr-only">Jobs</span>
                </th>
              </tr>
            </thead>
            <tbody>
              {holders.map((holder, index) => {
                const { task, rule } = holder;
                return (
                  <tr key={JSON.stringify([task, rule])} className="h-7 text-right">
                    <td
                      className="truncate text-left"
                      title={rule ? `${nameOf(holder)}, task ${task}` : nameOf(holder)}
                    >
                      <span
                        className="mr-1.5 inline-block size-2 rounded-xs"
                        style={{ background: colors[index] }}
                      />
                      {task === null ? (
                        nameOf(holder)
                      ) : (
                        <Link href={taskUrl(task, range)} className="py-1">
                          {nameOf(holder)}
                        </Link>
                      )}
                    </td>
                    <td className="font-medium">{formatShare(holder.share)}</td>
                    <td>{holder.peak === null ? <None /> : formatSmall(holder.peak)}</td>
                    <td className="whitespace-nowrap max-sm:hidden">{formatDuration(holder.heldMs)}</td>
                    <td className="text-xs">
                      {task !== null && (
                        <Link
                          href={jobsUrl(lookBack, { ...(rule ? { rule } : { task }), about: "workers" })}
                          className="inline-block py-1"
                          aria-label={`Jobs of ${nameOf(holder)}`}
                        >
                          Jobs
                        </Link>
                      )}
                    </td>
                  </tr>
                );
              })}
            </tbody>
          </table>
        </div>
      </div>
    </Panel>
  );
}
