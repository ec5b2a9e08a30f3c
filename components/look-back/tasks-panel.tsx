import type { LookBack, TaskFigures } from "@/lib/features/look-back/model/api";
import { formatCount } from "@/lib/model/text/words";
import { ChartLine } from "lucide-react";
import type { ReactNode } from "react";
import {
  ButtonLink,
  DataTable,
  Link,
  None,
  Panel,
  sentenceCase,
  showDuration,
  sortableColumn,
  TaskLink,
  type Column,
} from "../ui";
import { formatShare, formatSmall } from "./format";
import { useRange } from "./use-range";

const ended = ({ completed, failed, killed }: TaskFigures): number => completed + failed + killed;

function percentileColumns(of: "wait" | "duration", width: number): Column<TaskFigures>[] {
  return (["p50", "p95", "p99"] as const).map((rank) =>
    sortableColumn(`${sentenceCase(of)} ${rank}`, width, (row) => row[of][`${rank}Ms`], showDuration),
  );
}

export function TasksPanel({ lookBack, outdated }: { lookBack: LookBack; outdated: boolean }): ReactNode {
  const { range, trendUrl, jobsUrl } = useRange();

  function showFailures(share: number | null, { task }: TaskFigures): ReactNode {
    if (!share) return share === null ? <None /> : "0%";
    return (
      <Link
        href={jobsUrl(lookBack, { task, about: "failures" })}
        title="Its jobs that failed"
        className="text-bad"
      >
        {formatShare(share)}
      </Link>
    );
  }

  const columns: Column<TaskFigures>[] = [
    {
      header: "Task",
      sortBy: ({ task }) => task,
      cell: ({ task }) => (
        <span className="flex items-center gap-1">
          <ButtonLink
            size="sm"
            variant="ghost"
            icon={ChartLine}
            href={trendUrl(task)}
            scroll={false}
            aria-label={`Trend of ${task}`}
            title="Show its trend here"
            className="-my-1 -ml-1.5"
          />
          <TaskLink name={task} range={range} className="truncate py-0.5 font-medium" />
        </span>
      ),
    },
    sortableColumn("Attempts", 80, ended, (count, { task }) => (
      <Link
        href={jobsUrl(lookBack, { task })}
        title="Its jobs in this range"
        className="inline-block min-w-6 py-0.5"
      >
        {formatCount(count)}
      </Link>
    )),
    sortableColumn("Per minute", 84, (row) => row.perMinute, formatSmall),
    sortableColumn("Failed", 68, (row) => row.failureRate, showFailures),
    ...percentileColumns("wait", 80),
    ...percentileColumns("duration", 96),
    sortableColumn("Worker time", 100, (row) => row.heldMs, showDuration),
  ];
  return (
    <Panel title="Tasks" note="Attempts that ended in the range" flush>
      <DataTable label="Tasks" columns={columns} rows={lookBack.tasks} rowId="task" outdated={outdated} />
    </Panel>
  );
}
