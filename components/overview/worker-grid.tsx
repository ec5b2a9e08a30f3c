import clsx from "clsx";
import { TriangleAlert, Zap } from "lucide-react";
import NextLink from "next/link";
import type { ReactNode } from "react";
import type { NodeView } from "@/lib/model/api/nodes";
import type { WorkerStatus } from "@/lib/model/node-status";
import { jobUrl } from "../api/url";
import { Legend } from "../charts/legend";
import { useTaskColor } from "../charts/use-task-color";
import { RunningTime } from "../transactions/running-time";
import { StateBadge } from "../ui/badge";
import { NodeLink } from "../ui/link";
import { Panel } from "../ui/panel";
import { Loaded } from "../ui/states";
import { WORKER_STATES } from "../workers/columns";
import { NoNodes } from "../workers/no-nodes";
import { useNodes, useStuck } from "../workers/use-nodes";

/** Past this many workers the cells lose their words, and a legend names the colours. */
const MOST_LARGE_CELLS = 48;

interface CellProps {
  worker: WorkerStatus;
  small: boolean;
  colorOf: (task: string) => string;
}

function Cell({ worker, small, colorOf }: CellProps): ReactNode {
  const { job, name, burst, prefetched, running } = worker;
  const stuck = useStuck(job?.startedAt);
  const box = clsx(
    "flex min-w-0 flex-col justify-center rounded-md border text-xs",
    small ? "size-6 items-center" : "h-11 px-1.5",
  );
  if (!job) {
    return (
      <div
        title={`${name}: ${WORKER_STATES[worker.state]}`}
        className={clsx(box, "text-muted", worker.state === "cold" ? "border-dashed" : "bg-canvas")}
      >
        <span className="flex items-center gap-1">
          {burst && <Zap role="img" aria-label="Burst worker" className="size-3" />}
          {!small && WORKER_STATES[worker.state]}
        </span>
      </div>
    );
  }
  const color = colorOf(job.task);
  const background = small ? color : `color-mix(in srgb, ${color} 11%, var(--color-surface))`;
  const more = prefetched + running - 1;
  return (
    <NextLink
      href={jobUrl(job.id)}
      prefetch={false}
      title={`${name}: #${job.id} ${job.name}`}
      className={clsx(box, "hover:brightness-95")}
      style={{ background, borderColor: color }}
    >
      {small ? (
        stuck && <TriangleAlert aria-hidden className="size-3.5 text-surface" />
      ) : (
        <>
          <span className="truncate font-medium">{job.rule ?? job.name}</span>
          <span className="flex items-center justify-between gap-1 text-muted">
            <RunningTime since={job.startedAt} />
            {more > 0 && <span title="More jobs in this worker">+{more}</span>}
            {burst && <Zap role="img" aria-label="Burst worker" className="size-3" />}
          </span>
        </>
      )}
    </NextLink>
  );
}

function NodeCells({ node, ...look }: { node: NodeView } & Omit<CellProps, "worker">): ReactNode {
  const pools = node.pools.filter(({ name }) => node.workers.some((worker) => worker.pool === name));
  return (
    <div className="flex flex-wrap gap-x-3 gap-y-2 p-3">
      {pools.map(({ name, burst }, index) => {
        const workers = node.workers.filter((worker) => worker.pool === name);

        // Burst workers come and go. Their places are kept, so that nothing below moves.
        const spare = Math.max(0, burst - workers.filter((worker) => worker.burst).length);
        return (
          <div
            key={name}
            role="group"
            aria-label={`Pool ${name} on ${node.name}`}
            className="max-w-full max-md:w-full"
          >
            <p className="mb-1 flex h-6 items-center gap-1.5 text-xs whitespace-nowrap">
              {index === 0 && (
                <span className="truncate font-medium">
                  <NodeLink name={node.name} />
                </span>
              )}
              <span className="truncate text-muted">{name}</span>
              {index === 0 && node.state !== "running" && <StateBadge state={node.state} />}
            </p>
            <div
              className={clsx(
                "gap-1.5",
                look.small ? "flex flex-wrap" : "grid grid-cols-3 md:flex md:flex-wrap md:*:w-24.5",
              )}
            >
              {workers.map((worker) => (
                <Cell key={worker.name} worker={worker} {...look} />
              ))}
              {Array.from({ length: spare }, (_, place) => (
                <div
                  key={place}
                  title="A place for a burst worker"
                  className={clsx(
                    "flex items-center gap-1 rounded-md border border-dashed text-xs text-muted",
                    look.small ? "size-6 justify-center" : "h-11 px-1.5",
                  )}
                >
                  <Zap aria-hidden className="size-3" /> {!look.small && "Burst"}
                </div>
              ))}
            </div>
          </div>
        );
      })}
    </div>
  );
}

export function WorkerGrid(): ReactNode {
  const query = useNodes();
  const colorOf = useTaskColor();
  const nodes = query.data?.items.filter((node) => node.state !== "lost") ?? [];
  const small =
    nodes.flatMap((node) => node.pools).reduce((sum, pool) => sum + pool.workers, 0) > MOST_LARGE_CELLS;
  const tasks = [
    ...new Set(nodes.flatMap((node) => node.workers).flatMap(({ job }) => job?.task ?? [])),
  ].sort();
  return (
    <Panel
      title="Workers"
      note={
        small ? (
          <Legend items={tasks.map((task) => ({ label: task, color: colorOf(task) }))} />
        ) : (
          "Coloured by task. A cell opens its job's stack."
        )
      }
      flush
    >
      <Loaded query={query} rows={1}>
        {() => (
          <div className="divide-y">
            {nodes.map((node) => (
              <NodeCells key={node.id} node={node} small={small} colorOf={colorOf} />
            ))}
            {nodes.length === 0 && <NoNodes />}
          </div>
        )}
      </Loaded>
    </Panel>
  );
}
