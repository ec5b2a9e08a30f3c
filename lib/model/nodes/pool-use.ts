import type { NodeStatus, WorkerStatus } from "./node-status";

/** A node's status, or its view in the API. */
export type Staff = Pick<NodeStatus, "pools" | "workers">;

export interface Places {
  /** One for each of the pool's `workers`, started or not. */
  own: WorkerStatus[];
  /** Those that finish a job and then end, having lost their place, as in a shrink. They keep no job waiting. */
  leaving: WorkerStatus[];
  burst: WorkerStatus[];
}

/** A node lists a pool's own places before any other worker. */
export function placesOf({ pools, workers }: Staff, pool: string): Places {
  const size = pools.find(({ name }) => name === pool)?.workers ?? 0;
  const all = workers.filter((worker) => worker.pool === pool);
  const regular = all.filter(({ burst }) => !burst);
  return {
    own: regular.slice(0, size),
    leaving: regular.slice(size),
    burst: all.filter(({ burst }) => burst),
  };
}

/** Every view, finding and command counts a pool by this, so that they all give one size. */
export interface PoolUse {
  pool: string;
  size: number;
  /** Of its own places, so never more than `size`. */
  busy: number;
  busyLeaving: number;
  busyBurst: number;
}

export function poolUse(nodes: readonly Staff[], pool: string): PoolUse {
  const places = nodes.map((node) => placesOf(node, pool));
  const busy = (part: keyof Places): number =>
    places.flatMap((each) => each[part]).filter(({ state }) => state === "busy").length;
  const size = places.reduce((sum, { own }) => sum + own.length, 0);
  return { pool, size, busy: busy("own"), busyLeaving: busy("leaving"), busyBurst: busy("burst") };
}

export function poolUses(nodes: readonly Staff[]): PoolUse[] {
  const names = new Set(nodes.flatMap(({ workers }) => workers.map(({ pool }) => pool)));
  return [...names].map((pool) => poolUse(nodes, pool));
}

/** ", +2 leaving, +1 burst", or nothing: the busy workers that "8 of 8" leaves out. */
export function besidesPlaces({ busyLeaving = 0, busyBurst = 0 }: Partial<PoolUse>): string {
  return `${busyLeaving ? `, +${busyLeaving} leaving` : ""}${busyBurst ? `, +${busyBurst} burst` : ""}`;
}

/**
 * Pools cannot help each other, so a sum would make a full one look half idle. This is the one to watch: the
 * fullest, or while none has two busy workers, the one that does the most jobs, so that the figure holds still.
 */
export function poolToWatch(nodes: readonly Staff[]): PoolUse | undefined {
  const workers = nodes.flatMap((node) => node.workers);
  const jobs = ({ pool }: PoolUse): number =>
    workers.reduce((sum, worker) => sum + (worker.pool === pool ? worker.totalJobs : 0), 0);
  const share = ({ busy, busyLeaving, size }: PoolUse): number =>
    busy + busyLeaving > 1 ? (busy + busyLeaving) / (size + busyLeaving) : 0;
  return poolUses(nodes).sort((a, b) => share(b) - share(a) || jobs(b) - jobs(a))[0];
}
