import { Pencil } from "lucide-react";
import type { ReactNode } from "react";
import type { QueueView } from "@/lib/model/api/queues";
import type { TaskView } from "@/lib/model/api/tasks";
import { url } from "../api/url";
import { Badge } from "../ui/badge";
import { Button } from "../ui/button";
import type { Column } from "../ui/data-table";
import { showDialog } from "../ui/dialog";
import { None } from "../ui/figures";
import { formatCount, formatRate } from "../ui/format";
import { Link, QueueLink, TaskLink } from "../ui/link";
import { Duration } from "../ui/time";
import { PauseButton, PausedBadge } from "./pause";
import { PrefetchDialog } from "./prefetch-dialog";

function countColumn(
  header: string,
  state: "ready" | "prefetched" | "running",
  width: number,
): Column<QueueView> {
  const cell = (queue: QueueView): ReactNode => {
    if (queue[state] === 0) return <span className="text-muted">0</span>;
    const href =
      state === "running"
        ? url("/transactions", { query: { queue: queue.name } })
        : url("/triggers", { query: { queue: queue.name, state } });
    return <Link href={href}>{formatCount(queue[state], state === "ready" && queue.capped)}</Link>;
  };
  return { header, width, align: "right", cell, sortBy: (queue) => queue[state] };
}

function ageColumn(header: string, age: "meanAgeMs" | "oldestAgeMs"): Column<QueueView> {
  return {
    header,
    width: 96,
    align: "right",
    sortBy: (queue) => queue[age],
    cell: (queue) => (
      <span className="font-medium">
        <Duration ms={queue[age] || null} />
      </span>
    ),
  };
}

function drain({ drainMs, paused, capped }: QueueView): ReactNode {
  if (drainMs === 0) return <None />;
  if (drainMs === null) return <Badge tone="warn">{paused ? "On resume" : "Stalled"}</Badge>;
  return (
    <>
      {capped ? "over" : "about"} <Duration ms={drainMs} />
    </>
  );
}

export const QUEUE_COLUMNS: Column<QueueView>[] = [
  {
    header: "Queue",
    sortBy: (queue) => queue.name,
    cell: (queue) => (
      <>
        <span className="font-medium">
          <QueueLink name={queue.name} />
        </span>
        {queue.paused && <PausedBadge change={queue.pausedChange} />}
        <div className="truncate text-xs text-muted">pool {queue.pool}</div>
      </>
    ),
  },
  countColumn("Ready", "ready", 76),
  countColumn("Prefetched", "prefetched", 88),
  countColumn("Running", "running", 76),
  ageColumn("Mean age", "meanAgeMs"),
  ageColumn("Oldest", "oldestAgeMs"),
  {
    header: "Wait p50 / p95",
    width: 150,
    align: "right",
    sortBy: (queue) => queue.waitP95Ms,
    cell: ({ waitP50Ms, waitP95Ms }) =>
      waitP50Ms === null ? (
        <None />
      ) : (
        <span className="text-muted">
          <Duration ms={waitP50Ms} /> / <Duration ms={waitP95Ms} />
        </span>
      ),
  },
  {
    header: "Jobs/s",
    width: 68,
    align: "right",
    sortBy: (queue) => queue.perSecond,
    cell: (queue) => formatRate(queue.perSecond),
  },
  { header: "Drains in", width: 130, align: "right", sortBy: (queue) => queue.drainMs, cell: drain },
  {
    header: "Prefetch",
    width: 92,
    align: "right",
    cell: (queue) => (
      <Button
        size="sm"
        variant="ghost"
        icon={Pencil}
        title={`Set the prefetch of ${queue.name}`}
        onClick={() => showDialog(<PrefetchDialog queue={queue} />)}
        className="flex-row-reverse align-middle md:-mr-2"
      >
        {String(queue.prefetch)}
      </Button>
    ),
  },
  {
    header: "Actions",
    width: 108,
    actions: true,
    cell: ({ name, paused }) => <PauseButton kind="queue" name={name} paused={paused} />,
  },
];

export const TASK_COLUMNS: Column<TaskView>[] = [
  {
    header: "Task",
    cell: (task) => (
      <>
        <span className="font-medium">
          <TaskLink name={task.name} />
        </span>
        {task.paused && <PausedBadge change={task.pausedChange} />}
      </>
    ),
  },
  { header: "Queue", width: 200, cell: (task) => <QueueLink name={task.queue} /> },
  { header: "Priority", width: 96, align: "right", phone: "hidden", cell: (task) => task.priority },
  {
    header: "Retries",
    width: 96,
    align: "right",
    phone: "hidden",
    cell: (task) => formatCount(task.retries),
  },
  {
    header: "Timeout",
    width: 112,
    align: "right",
    phone: "hidden",
    cell: (task) => <Duration ms={task.timeoutMs} />,
  },
  {
    header: "Nodes",
    width: 96,
    align: "right",
    cell: (task) => task.nodes || <Badge tone="warn">None</Badge>,
  },
  {
    header: "Actions",
    width: 108,
    actions: true,
    cell: ({ name, paused }) => <PauseButton kind="task" name={name} paused={paused} />,
  },
];
