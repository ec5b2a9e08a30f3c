import type { QueueView } from "@/lib/features/queues/model/queues";
import type { TaskView } from "@/lib/features/queues/model/tasks";
import { formatCount } from "@/lib/model/text/words";
import { Pencil } from "lucide-react";
import type { ReactNode } from "react";
import { url } from "../api/url";
import { ConcurrencyUse, RateUse } from "../controls/limit-use";
import {
  actionsColumn,
  Badge,
  DialogButton,
  Duration,
  figureColumn,
  formatRate,
  Link,
  None,
  QueueLink,
  sentenceCase,
  showDuration,
  sortableColumn,
  TaskLink,
  type Column,
} from "../ui";
import { IoDialog } from "./io-dialog";
import { LimitsButton } from "./limits-panel";
import { PauseButton, PausedBadge } from "./pause";

function countColumn(state: "ready" | "prefetched" | "running", width: number): Column<QueueView> {
  function show(count: number, { name: queue, capped }: QueueView): ReactNode {
    if (count === 0) return <span className="text-muted">0</span>;
    const href =
      state === "running"
        ? url("/transactions", { query: { queue } })
        : url("/triggers", { query: { queue, state } });
    return <Link href={href}>{formatCount(count, state === "ready" && capped)}</Link>;
  }
  return sortableColumn(sentenceCase(state), width, (queue) => queue[state], show);
}

function showIdleWorkers(count: number, { pool }: QueueView): ReactNode {
  return <Link href={url("/workers", { query: { pool } })}>{formatCount(count)}</Link>;
}

function showAge(ms: number | null): ReactNode {
  return <span className="font-medium">{showDuration(ms || null)}</span>;
}

function showWaits(p95Ms: number | null, { waitP50Ms }: QueueView): ReactNode {
  if (waitP50Ms === null) return <None />;
  return (
    <span className="text-muted">
      <Duration ms={waitP50Ms} /> / <Duration ms={p95Ms} />
    </span>
  );
}

function showDrainTime(
  drainMs: number | null,
  { waitingFor, running, capped, blockedKeys }: QueueView,
): ReactNode {
  if (drainMs === 0) return <None />;
  if (drainMs === null) {
    const reasons = waitingFor.map(({ reason }) => reason);
    if (reasons.includes("held")) return <Badge tone="warn">On release</Badge>;
    if (reasons.includes("unwritable")) return <Badge tone="bad">Needs writes</Badge>;
    if (reasons.includes("paused")) return <Badge tone="warn">On resume</Badge>;
    if (reasons.includes("no-node")) return <Badge tone="bad">Needs a node</Badge>;
    if (blockedKeys > 0)
      return (
        <Badge tone="warn" title="Some of its jobs wait for one that keeps failing">
          Blocked
        </Badge>
      );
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
        <QueueLink name={queue.name} className="font-medium" />
        {queue.paused && <PausedBadge change={queue.pausedChange} />}
        <div className="truncate text-xs text-muted" title={poolsOf(queue)}>
          {poolsOf(queue)}
        </div>
      </>
    ),
  },
  countColumn("ready", 72),
  countColumn("prefetched", 84),
  countColumn("running", 68),
  sortableColumn("Idle workers", 88, (queue) => queue.idleWorkers, showIdleWorkers),
  sortableColumn("Mean age", 92, (queue) => queue.meanAgeMs, showAge),
  sortableColumn("Oldest", 92, (queue) => queue.oldestAgeMs, showAge),
  { ...sortableColumn("Wait p50 / p95", 120, (queue) => queue.waitP95Ms, showWaits), wrap: true },
  sortableColumn("Jobs/s", 60, (queue) => queue.perSecond, formatRate),
  { ...sortableColumn("Drains in", 104, (queue) => queue.drainMs, showDrainTime), wrap: true },
  actionsColumn(100, ({ name, paused }) => <PauseButton kind="queue" name={name} paused={paused} />),
];

function TaskPool({ task: { name, pool, ioSuspensions } }: { task: TaskView }): ReactNode {
  return (
    <>
      <DialogButton
        size="sm"
        icon={Pencil}
        title={`Task ${name} runs in pool ${pool}. Switch io on or off`}
        dialog={<IoDialog name={name} />}
        className="w-25 flex-row-reverse justify-between! align-middle"
      >
        <span className="truncate">{pool}</span>
      </DialogButton>
      {ioSuspensions.length > 0 && <Badge tone="warn">io suspended</Badge>}
    </>
  );
}

export const TASK_COLUMNS: Column<TaskView>[] = [
  {
    header: "Task",
    minWidth: 140,
    wrap: true,
    cell: (task) => (
      <>
        <TaskLink name={task.name} className="font-medium" />
        {task.paused && <PausedBadge change={task.pausedChange} />}
      </>
    ),
  },
  { header: "Queue", width: 90, cell: (task) => <QueueLink name={task.queue} /> },
  { header: "Pool", width: 116, wrap: true, cell: (task) => <TaskPool task={task} /> },
  { ...figureColumn("Priority", 60, (task) => task.priority), phone: "hidden" },
  { ...figureColumn("Retries", 60, (task) => formatCount(task.retries)), phone: "hidden" },
  { ...figureColumn("Timeout", 76, (task) => <Duration ms={task.timeoutMs} />), phone: "hidden" },
  figureColumn("Nodes", 64, (task) => task.nodes || <Badge tone="warn">None</Badge>),
  { header: "At once", minWidth: 100, cell: (task) => <ConcurrencyUse of={task} /> },
  { header: "Starts", minWidth: 110, cell: (task) => <RateUse of={task} /> },
  actionsColumn(192, ({ name, paused }) => (
    <>
      <LimitsButton kind="task" name={name} />
      <PauseButton kind="task" name={name} paused={paused} />
    </>
  )),
];
