import type { NodeView } from "@/lib/features/nodes/model/nodes";
import type { IdleBacklog } from "@/lib/features/overview/model";
import type { PoolStatus } from "@/lib/model/nodes/node-status";
import { poolUse } from "@/lib/model/nodes/pool-use";
import { IO_POOL } from "@/lib/model/nodes/pools";
import { FOREGROUND } from "@/lib/model/sync";
import { formatCount, plural } from "@/lib/model/text/words";
import { Scaling } from "lucide-react";
import type { ReactNode } from "react";
import { useTaskColor } from "../charts/use-task-color";
import { UnblockButton } from "../controls/unblock-button";
import { useOverview } from "../overview/use-overview";
import { DataTable, DialogButton, Notice } from "../ui";
import { workerColumns } from "./columns";
import { ResizeDialog } from "./resize-dialog";

function describeIdle({ count, capped, queue, idleWorkers }: IdleBacklog): string {
  const jobs = `${formatCount(count, capped)} ${count === 1 ? "job waits" : "jobs wait"}`;
  return `${jobs} in queue ${queue} while ${plural(idleWorkers, "worker is", "workers are")} idle`;
}

export function PoolSection({ node, pool }: { node: NodeView; pool: PoolStatus }): ReactNode {
  const colorOf = useTaskColor();
  const workers = node.workers.filter((worker) => worker.pool === pool.name);
  const { busy, size, busyLeaving, busyBurst } = poolUse([node], pool.name);
  const used = workers.some((worker) => worker.state !== "cold" || worker.totalJobs > 0);
  const idleBacklogs = useOverview().data?.idleBacklogs.filter((backlog) => backlog.pool === pool.name) ?? [];
  const summary = [
    `${busy} of ${size} busy`,
    busyLeaving > 0 && `${plural(busyLeaving, "more is", "more are")} leaving, once the work in hand is done`,
    pool.name === FOREGROUND && "this node's share of the semaphores of sync rules",
    pool.burst > 0 && `${Math.min(busyBurst, pool.burst)} of ${pool.burst} burst workers`,
    busyBurst > pool.burst &&
      `${plural(busyBurst - pool.burst, "burst worker is", "burst workers are")} leaving`,
    pool.jobsPerWorker > 1 && `${formatCount(pool.jobsPerWorker)} jobs per worker`,
    !used && pool.workers > 0 && "workers start on demand",
    pool.name === IO_POOL && pool.workers > 0 && "for tasks with io: true",
    (pool.name === "lightweight" || pool.name === IO_POOL) &&
      pool.workers === 0 &&
      "its tasks run in their queues' pools",
  ];
  return (
    <div className="border-t">
      <div className="flex items-center gap-3 bg-canvas px-3 py-1.5">
        <div className="flex min-w-0 grow flex-wrap items-baseline gap-x-3">
          <h3 className="font-medium wrap-anywhere">Pool {pool.name}</h3>
          <p className="text-xs text-muted">{summary.filter(Boolean).join(" · ")}</p>
        </div>
        <DialogButton
          size="sm"
          icon={Scaling}
          aria-label={`Resize pool ${pool.name}`}
          dialog={<ResizeDialog name={pool.name} />}
        >
          Resize
        </DialogButton>
      </div>
      {pool.startError && (
        <Notice inset tone="bad">
          Its workers fail to start: {pool.startError}
        </Notice>
      )}
      {idleBacklogs.length > 0 && node.state === "running" && (
        <div className="flex flex-col gap-2 border-t p-3">
          {idleBacklogs.map((backlog) => (
            <Notice
              key={`${backlog.queue} ${backlog.reason} ${backlog.cause?.name}`}
              tone="warn"
              action={<UnblockButton wait={backlog} />}
            >
              <strong>{describeIdle(backlog)}.</strong> {backlog.message}.
            </Notice>
          ))}
        </div>
      )}
      {used && (
        <div className="border-t">
          <DataTable
            label={`Workers of pool ${pool.name} on ${node.name}`}
            columns={workerColumns(node.name, colorOf)}
            rows={workers}
            rowId="name"
          />
        </div>
      )}
    </div>
  );
}
