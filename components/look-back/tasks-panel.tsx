import type { LookBack, TaskFigures } from "@/lib/features/look-back/model/api";
import { formatCount } from "@/lib/model/text/words";
import type { ReactNode } from "react";
import { DataTable, Duration, Link, None, Panel, type Column } from "../ui";
import { formatShare, formatSmall } from "./format";
import { useRange } from "./use-range";

const ended = ({ completed, failed, killed }: TaskFigures): number => completed + failed + killed;

const PERCENTILES = (["wait", "duration"] as const).flatMap((of) =>
  (["p50", "p95", "p99"] as const).map((rank): Column<TaskFigures> => ({
    header: `${of === "wait" ? "Wait" : "Duration"} ${rank}`,
    width: of === "wait" ? 80 : 96,
    align: "right",
    sortBy: (row) => row[of][`${rank}Ms`],
    cell: (row) => <Duration ms={row[of][`${rank}Ms`]} />,
  })),
);

export function TasksPanel({ lookBack, outdated }: { lookBack: LookBack; outdated: boolean }): ReactNode {
  const { trendUrl, jobsUrl } = useRange();
  const columns: Column<TaskFigures>[] = [
    {
      header: "Task",
      sortBy: ({ task }) => task,
      cell: ({ task }) => (
        <Link href={trendUrl(task)} scroll={false} title={task} className="py-1 font-medium">
          {task}
        </Link>
      ),
    },
    {
      header: "Attempts",
      width: 80,
      align: "right",
      sortBy: ended,
      cell: (row) => (
        <Link
          href={jobsUrl(lookBack, { task: row.task })}
          title="Its jobs in this range"
          className="inline-block min-w-6 py-0.5"
        >
          {formatCount(ended(row))}
        </Link>
      ),
    },
    {
      header: "Per minute",
      width: 84,
      align: "right",
      sortBy: (row) => row.perMinute,
      cell: (row) => formatSmall(row.perMinute),
    },
    {
      header: "Failed",
      width: 68,
      align: "right",
      sortBy: (row) => row.failureRate,
      cell: ({ task, failureRate }) =>
        failureRate === null ? (
          <None />
        ) : failureRate === 0 ? (
          "0%"
        ) : (
          <Link
            href={jobsUrl(lookBack, { task, about: "failures" })}
            title="Its jobs that failed"
            className="text-bad"
          >
            {formatShare(failureRate)}
          </Link>
        ),
    },
    ...PERCENTILES,
    {
      header: "Worker time",
      width: 100,
      align: "right",
      sortBy: (row) => row.heldMs,
      cell: (row) => <Duration ms={row.heldMs} />,
    },
  ];
  return (
    <Panel title="Tasks" note="Attempts that ended in the range. A task's name opens its trend." flush>
      <DataTable
        label="Tasks"
        columns={columns}
        rows={lookBack.tasks}
        rowId={(row) => row.task}
        outdated={outdated}
      />
    </Panel>
  );
}
