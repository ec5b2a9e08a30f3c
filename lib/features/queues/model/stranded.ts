import type { NodeStatus, WorkerStatus } from "../../../model/nodes/node-status";
import { placesOf } from "../../../model/nodes/pool-use";

/** Behind a job that has run for this long, prefetched jobs are stranded rather than next in a batch. */
const STRANDED_AFTER_MS = 1000;

export function strandsJobs({ job, prefetched }: WorkerStatus, nowMs: number): boolean {
  return job !== null && prefetched > 0 && nowMs - Date.parse(job.startedAt) >= STRANDED_AFTER_MS;
}

/** The workers of a pool that could take a job. One that has not been started counts: it starts on demand. */
export function countIdle(status: Pick<NodeStatus, "pools" | "workers">, pool: string): number {
  const jobsPerWorker = status.pools.find(({ name }) => name === pool)?.jobsPerWorker ?? 1;
  return placesOf(status, pool).own.filter((w) => w.running + w.prefetched < jobsPerWorker).length;
}
