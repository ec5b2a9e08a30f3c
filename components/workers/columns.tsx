import { formatDuration } from "@/lib/model/duration";
import type { WorkerStatus } from "@/lib/model/nodes/node-status";
import { formatBytes } from "@/lib/model/text/bytes";
import { formatCount } from "@/lib/model/text/words";
import { Zap } from "lucide-react";
import type { ReactNode } from "react";
import { taskUrl } from "../api/url";
import { RunningActions } from "../job/actions/running-actions";
import { JobName } from "../job/job-name";
import { RunningTime } from "../transactions/running-time";
import { actionsColumn, Badge, Duration, figureColumn, Link, Time, type Column } from "../ui";
import { PrefetchedJobs } from "./prefetched-jobs";
import { TIMELINE_MS, WorkerTimeline } from "./worker-timeline";

const WORKER_STATES: Record<WorkerStatus["state"], string> = {
  cold: "Free, starts on demand",
  starting: "Starting",
  idle: "Idle",
  busy: "Busy",
};

function currentJob({ job, state, running }: WorkerStatus, color: (task: string) => string): ReactNode {
  if (!job) return <span className="text-muted">{WORKER_STATES[state]}</span>;
  return (
    <span className="flex min-w-0 items-center">
      <Link
        href={taskUrl(job.task)}
        title={`Task ${job.task}`}
        aria-label={`Task ${job.task}`}
        className="-ml-2 flex size-6 shrink-0 items-center justify-center rounded hover:bg-sunken"
      >
        <span className="size-2 rounded-xs" style={{ background: color(job.task) }} />
      </Link>
      <span className="line-clamp-2">
        {running > 1 && (
          <Badge title="Jobs that run in this worker at once">{formatCount(running)} at once</Badge>
        )}{" "}
        <JobName job={job} />
      </span>
    </span>
  );
}

export function workerColumns(node: string, colorOf: (task: string) => string): Column<WorkerStatus>[] {
  return [
    {
      header: "Worker",
      width: 140,
      cell: ({ name, burst, pid, memoryBytes, cpu }) => (
        <>
          <span title={pid ? `${name}, process ${pid}` : name} className="max-md:font-medium">
            {name} {burst && <Zap aria-hidden className="inline size-3 text-muted" />}
          </span>
          {memoryBytes !== null && (
            <span title="Its resident memory, and its share of a core" className="block text-xs text-muted">
              {formatBytes(memoryBytes)} · {Math.round((cpu ?? 0) * 100)}% CPU
            </span>
          )}
        </>
      ),
    },
    {
      header: "Current job",
      minWidth: 168,
      wrap: true,
      phone: "line",
      // Always two lines high, so that rows hold still as jobs come and go.
      cell: (worker) => <div className="flex items-center md:h-10">{currentJob(worker, colorOf)}</div>,
    },
    { ...figureColumn("Started", 72, ({ job }) => job && <Time at={job.startedAt} />), phone: "hidden" },
    figureColumn("Duration", 106, ({ job }) => job && <RunningTime job={job} />),
    {
      header: "Prefetched",
      width: 112,
      wrap: true,
      cell: (worker) => worker.prefetched > 0 && <PrefetchedJobs worker={worker} node={node} />,
    },
    figureColumn("Total jobs", 74, (worker) => formatCount(worker.totalJobs)),
    figureColumn("Mean", 72, (worker) => <Duration ms={worker.meanDurationMs} />),
    {
      header: `Last ${formatDuration(TIMELINE_MS)}`,
      minWidth: 84,
      phone: "last",
      cell: (worker) => (
        <div className="grow">
          <WorkerTimeline worker={worker} colorOf={colorOf} />
        </div>
      ),
    },
    actionsColumn(180, ({ job }) => job && <RunningActions job={job} />),
  ];
}
