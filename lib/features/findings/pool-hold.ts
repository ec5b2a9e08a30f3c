import type { Look } from "./detector";
import type { Subject } from "./model/api";
import { waitingLanes, type WaitingLane } from "./reads/lanes";
import { poolSize, runningJobs, type RunningJob } from "./reads/running";

/** How much of its pool a culprit has. */
export interface Hold {
  pool: string;
  size: number;
  held: number;
  /** How long it has had that many: the run of the latest to start. */
  heldMs: number;
  full: boolean;
  /** "8 of 8 workers", and the pool's name unless it is the default one. */
  share: string;
  /** The lanes that wait for the pool. */
  lanes: WaitingLane[];
  explains: Subject[];
}

export async function readHold(look: Look, pool: string, jobs: readonly RunningJob[]): Promise<Hold> {
  const inPool = (job: RunningJob): boolean => job.pool === pool && job.inPlace;
  const own = jobs.filter(inPool);
  const size = await poolSize(look, pool);
  const full = (await look.once(runningJobs)).filter(inPool).length >= size;
  const lanes = (await look.once(waitingLanes)).filter(
    (lane) => lane.pool === pool && lane.why.reason === "pool-full",
  );
  const noun =
    (look.settings.pools.get(pool)?.jobsPerWorker ?? 1) > 1 ? "places" : size === 1 ? "worker" : "workers";
  const leaving = jobs.filter((job) => job.pool === pool && job.leaving).length;
  return {
    pool,
    size,
    full,
    lanes,
    held: own.length,
    heldMs: own.at(-1)?.ranMs ?? 0,
    share: `${Math.min(own.length, size)} of ${size} ${noun}${pool === "default" ? "" : ` of pool ${pool}`}${leaving ? ` (+${leaving} leaving)` : ""}`,
    explains: [
      { type: "pool", name: pool },
      ...lanes.map(({ queue }): Subject => ({ type: "queue", name: queue })),
    ],
  };
}
