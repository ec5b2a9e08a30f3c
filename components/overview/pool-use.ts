import type { WorkerStatus } from "@/lib/model/node-status";

export interface PoolUse {
  pool: string;
  /** These two leave out burst workers. */
  busy: number;
  size: number;
  busyBurst: number;
  totalJobs: number;
}

export function poolUse(pool: string, all: readonly WorkerStatus[]): PoolUse {
  const workers = all.filter((worker) => worker.pool === pool);
  const busy = workers.filter(({ state }) => state === "busy");
  return {
    pool,
    busy: busy.filter(({ burst }) => !burst).length,
    size: workers.filter(({ burst }) => !burst).length,
    busyBurst: busy.filter(({ burst }) => burst).length,
    totalJobs: workers.reduce((sum, worker) => sum + worker.totalJobs, 0),
  };
}

/**
 * Pools cannot help each other, so a sum would make a full one look half idle. This is the one to watch: the
 * fullest, or while none has two busy workers, the one that does the most jobs, so that the figure holds still.
 */
export function poolToWatch(workers: readonly WorkerStatus[]): PoolUse | undefined {
  const share = ({ busy, size }: PoolUse): number => (busy > 1 ? busy / size : 0);
  return [...new Set(workers.map(({ pool }) => pool))]
    .map((pool) => poolUse(pool, workers))
    .sort((a, b) => share(b) - share(a) || b.totalJobs - a.totalJobs)[0];
}
