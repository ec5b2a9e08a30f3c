import { formatDuration } from "@/lib/model/duration";
import type { WorkerSpan, WorkerStatus } from "@/lib/model/nodes/node-status";
import { plural } from "@/lib/model/text/words";
import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { jobUrl } from "../api/url";
import { RangeSelect } from "../charts/range-select";
import { useLookBack } from "../charts/use-look-back";
import { formatTime, useNow } from "../ui";

export const TIMELINE_MS = 120_000;

function describe({ task, jobs, failed, from, to }: WorkerSpan): string {
  return `${task}: ${plural(jobs, "job")}${failed ? `, ${failed} failed` : ""}, ${formatDuration(to - from)} from ${formatTime(from)}`;
}

/** What a worker ran lately, with now at the right edge. A red mark under a span means a failure in it. */
export function WorkerTimeline({
  worker,
  colorOf,
}: {
  worker: WorkerStatus;
  colorOf: (task: string) => string;
}): ReactNode {
  const router = useRouter();
  const openRange = useLookBack();
  const now = useNow();
  const start = now - TIMELINE_MS;
  const { job } = worker;
  const current = job
    ? [{ task: job.task, jobId: job.id, jobs: 1, failed: 0, from: Date.parse(job.startedAt), to: now }]
    : [];
  const spans = [...worker.timeline, ...current].filter((span) => span.to > start);
  const percent = (at: number): number => (Math.max(0, at - start) / TIMELINE_MS) * 100;
  const tasks = [...new Set(spans.map((span) => span.task))];
  return (
    <RangeSelect from={start} to={now} stepMs={1000} onSelect={openRange}>
      <svg
        role="img"
        aria-label={tasks.length ? `Ran ${tasks.join(", ")}` : "Ran nothing"}
        className="h-5 w-full rounded-xs bg-sunken"
      >
        {spans.map((span, index) => {
          const box = {
            x: `${percent(span.from)}%`,
            width: `${Math.max(0.6, percent(span.to) - percent(span.from) - 0.3)}%`,
          };
          return (
            <g
              key={index}
              onClick={() => router.push(jobUrl(span.jobId))}
              className="cursor-pointer hover:opacity-70"
            >
              <title>{describe(span)}</title>
              <rect {...box} y={3} height={span.failed ? 9 : 14} rx={1} fill={colorOf(span.task)} />
              {span.failed > 0 && <rect {...box} y={13} height={4} fill="var(--color-bad)" />}
            </g>
          );
        })}
      </svg>
    </RangeSelect>
  );
}
