import type { NodeView } from "@/lib/features/nodes/model/nodes";
import type { PoolStatus, WorkerStatus } from "@/lib/model/nodes/node-status";
import { placesOf, poolUse } from "@/lib/model/nodes/pool-use";
import clsx from "clsx";
import type { ReactNode } from "react";
import { url } from "../api/url";
import { useTaskColor } from "../charts/use-task-color";
import { Link, Loaded, NodeLink, Panel, StateBadge } from "../ui";
import { NoNodes } from "../workers/no-nodes";
import { useNodes } from "../workers/use-nodes";
import { BusyCell, FreeCell } from "./worker-cell";

/** Past this many in a row, cells are too narrow for a name. */
const MOST_NAMED_CELLS = 12;

/** The task or rule that holds the most workers, for when the cells cannot say it. */
function topHolder(workers: WorkerStatus[]): string | undefined {
  const names = workers.flatMap(({ job }) => (job ? (job.rule ?? job.task) : []));
  const counts = [...new Set(names)].map((name) => ({
    name,
    count: names.filter((other) => other === name).length,
  }));
  const [top] = counts.sort((a, b) => b.count - a.count);
  return top && `${top.count} × ${top.name}`;
}

function PoolRow({ node, pool }: { node: NodeView; pool: PoolStatus }): ReactNode {
  const colorOf = useTaskColor();
  const workers = node.workers.filter((worker) => worker.pool === pool.name);
  const { busy, size, busyLeaving } = poolUse([node], pool.name);
  // Burst workers come and go. Their places are kept, so that nothing moves.
  const spare = Math.max(0, pool.burst - placesOf(node, pool.name).burst.length);
  const named = workers.length + spare <= MOST_NAMED_CELLS;
  return (
    <div
      role="group"
      aria-label={`Pool ${pool.name} on ${node.name}`}
      className="flex gap-x-3 gap-y-1 max-md:flex-col"
    >
      <div className="flex shrink-0 gap-x-2 text-xs whitespace-nowrap md:w-32 md:flex-col md:justify-center">
        <Link
          href={url("/workers", { query: { node: node.name, pool: pool.name } })}
          className="truncate py-1 font-medium md:-mt-1 md:-mb-0.5"
        >
          {pool.name}
        </Link>
        <span className={clsx("max-md:py-1", busy === size && size > 1 ? "font-semibold" : "text-muted")}>
          {busy} of {size} busy
        </span>
        {busyLeaving > 0 && <span className="text-muted max-md:py-1">+{busyLeaving} leaving</span>}
        <span
          className={clsx("min-h-4 truncate text-muted max-md:ml-auto max-md:py-1", named && "md:hidden")}
        >
          {topHolder(workers)}
        </span>
      </div>
      <div className="flex min-w-0 grow flex-wrap content-center gap-1">
        {workers.map((worker) =>
          worker.job ? (
            <BusyCell key={worker.name} worker={worker} job={worker.job} color={colorOf(worker.job.task)} />
          ) : (
            <FreeCell key={worker.name} name={worker.name} burst={worker.burst} />
          ),
        )}
        {Array.from({ length: spare }, (_, place) => (
          <FreeCell key={place} burst />
        ))}
      </div>
    </div>
  );
}

function NodeRows({ node }: { node: NodeView }): ReactNode {
  const pools = node.pools.filter(
    (pool) => pool.workers > 0 || node.workers.some((worker) => worker.pool === pool.name),
  );
  const used = pools.filter(
    ({ name }, index) =>
      index === 0 ||
      node.workers.some((worker) => worker.pool === name && (worker.job ?? worker.totalJobs > 0)),
  );
  const unused = pools.filter((pool) => !used.includes(pool));
  return (
    <div className="flex flex-col gap-2 p-3">
      <p className="flex flex-wrap items-center gap-x-2 wrap-anywhere">
        <span className="font-medium">
          Node <NodeLink name={node.name} />
        </span>
        {node.state !== "running" && <StateBadge state={node.state} />}
        {unused.length > 0 && (
          <span className="text-xs text-muted md:ml-auto">
            Pools with no job so far: {unused.map(({ name }) => name).join(", ")}
          </span>
        )}
      </p>
      {used.map((pool) => (
        <PoolRow key={pool.name} node={node} pool={pool} />
      ))}
    </div>
  );
}

export function WorkerGrid(): ReactNode {
  const query = useNodes();
  const nodes = query.data?.items.filter((node) => node.state !== "lost") ?? [];
  return (
    <Panel title="Workers" note="A row to each pool, coloured by task. An empty cell is a free worker." flush>
      <Loaded query={query} rows={1}>
        {() => (
          <div className="divide-y">
            {nodes.map((node) => (
              <NodeRows key={node.id} node={node} />
            ))}
            {nodes.length === 0 && <NoNodes />}
          </div>
        )}
      </Loaded>
    </Panel>
  );
}
