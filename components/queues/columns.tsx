import type { QueueView } from "@/lib/features/queues/model/queues";
import type { TaskView } from "@/lib/features/queues/model/tasks";
import { formatCount } from "@/lib/model/text/words";
import type { ReactNode } from "react";
import { url } from "../api/url";
import { ConcurrencyUse, RateUse } from "../controls/limit-use";
import { Badge, Duration, formatRate, Link, None, QueueLink, TaskLink, type Column } from "../ui";
import { LimitsButton } from "./limits-panel";
import { PauseButton, PausedBadge } from "./pause";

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
    width: 92,
    align: "right",
    sortBy: (queue) => queue[age],
    cell: (queue) => (
      <span className="font-medium">
        <Duration ms={queue[age] || null} />
      </span>
    ),
  };
}

function drain({ drainMs, waitingFor, running, capped }: QueueView): ReactNode {
  if (drainMs === 0) return <None />;
  if (drainMs === null) {
    const reasons = waitingFor.map(({ reason }) => reason);
    if (reasons.includes("paused")) return <Badge tone="warn">On resume</Badge>;
    if (reasons.includes("no-node")) return <Badge tone="bad">Needs a node</Badge>;
    return (
      <Badge tone="warn" title="None of its jobs has ended in the last minute">
        {running > 0 ? "Unknown" : "Stalled"}
      </Badge>
    );
  }
  return (
    <>
      {capped ? "over" : "about"} <Duration ms={drainMs} />
    </>
  );
}

function poolsOf({ pool, otherPools }: QueueView): string {
  return otherPools.length > 0 ? `pools ${[pool, ...otherPools].join(", ")}` : `pool ${pool}`;
}

export const QUEUE_COLUMNS: Column<QueueView>[] = [
  {
    header: "Queue",
    minWidth: 128,
    wrap: true,
    sortBy: (queue) => queue.name,
    cell: (queue) => (
      <>
        <span className="font-medium">
          <QueueLink name={queue.name} />
        </span>
        {queue.paused && <PausedBadge change={queue.pausedChange} />}
        <div className="truncate text-xs text-muted" title={poolsOf(queue)}>
          {poolsOf(queue)}
        </div>
      </>
    ),
  },
  countColumn("Ready", "ready", 72),
  countColumn("Prefetched", "prefetched", 84),
  countColumn("Running", "running", 68),
  {
    header: "Idle workers",
    width: 88,
    align: "right",
    sortBy: (queue) => queue.idleWorkers,
    cell: ({ pool, idleWorkers }) => (
      <Link href={url("/workers", { query: { pool } })}>{formatCount(idleWorkers)}</Link>
    ),
  },
  ageColumn("Mean age", "meanAgeMs"),
  ageColumn("Oldest", "oldestAgeMs"),
  {
    header: "Wait p50 / p95",
    width: 120,
    wrap: true,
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
    width: 60,
    align: "right",
    sortBy: (queue) => queue.perSecond,
    cell: (queue) => formatRate(queue.perSecond),
  },
  {
    header: "Drains in",
    width: 104,
    wrap: true,
    align: "right",
    sortBy: (queue) => queue.drainMs,
    cell: drain,
  },
  {
    header: "Actions",
    width: 100,
    actions: true,
    cell: ({ name, paused }) => <PauseButton kind="queue" name={name} paused={paused} />,
  },
];

export const TASK_COLUMNS: Column<TaskView>[] = [
  {
    header: "Task",
    minWidth: 170,
    wrap: true,
    cell: (task) => (
      <>
        <span className="font-medium">
          <TaskLink name={task.name} />
        </span>
        {task.paused && <PausedBadge change={task.pausedChange} />}
      </>
    ),
  },
  { header: "Queue", width: 100, cell: (task) => <QueueLink name={task.queue} /> },
  { header: "Priority", width: 60, align: "right", phone: "hidden", cell: (task) => task.priority },
  {
    header: "Retries",
    width: 60,
    align: "right",
    phone: "hidden",
    cell: (task) => formatCount(task.retries),
  },
  {
    header: "Timeout",
    width: 76,
    align: "right",
    phone: "hidden",
    cell: (task) => <Duration ms={task.timeoutMs} />,
  },
  {
    header: "Nodes",
    width: 64,
    align: "right",
    cell: (task) => task.nodes || <Badge tone="warn">None</Badge>,
  },
  { header: "At once", minWidth: 130, cell: (task) => <ConcurrencyUse of={task} /> },
  { header: "Starts", minWidth: 150, cell: (task) => <RateUse of={task} /> },
  {
    header: "Actions",
    width: 192,
    actions: true,
    cell: ({ name, paused }) => (
      <>
        <LimitsButton kind="task" name={name} />
        <PauseButton kind="task" name={name} paused={paused} />
      </>
    ),
  },
];
