import { sumOf } from "../../../../model/lists";
import type { Pass } from "../../../findings";
import type { Subject } from "../../../findings/model/api";
import { liveNodes, waitingLanes, type WaitingLane } from "../../../nodes";
import { runningJobs, type RunningJob } from "./running-jobs";

/** How much of its pool one rule or task has. */
export interface PoolShare {
  pool: string;
  /** How many jobs it can run at once on all live nodes, without burst workers. */
  size: number;
  held: number;
  /** How long it has had that many: the run of the latest to start. */
  heldMs: number;
  full: boolean;
  /** "8 of 8 workers", and the pool's name unless it is the default one. */
  text: string;
  /** The lanes that wait for the pool. */
  lanes: WaitingLane[];
  explains: Subject[];
}

export async function readPoolShare(
  pass: Pass,
  pool: string,
  jobs: readonly RunningJob[],
): Promise<PoolShare> {
  const inPool = (job: RunningJob): boolean => job.pool === pool && job.inPlace;
  const own = jobs.filter(inPool);
  const onNodes = (await pass.once(liveNodes)).flatMap(({ status }) => status.pools);
  const size = sumOf(onNodes, (each) => (each.name === pool ? each.workers * each.jobsPerWorker : 0));
  const full = (await pass.once(runningJobs)).filter(inPool).length >= size;
  const lanes = (await pass.once(waitingLanes)).filter(
    (lane) => lane.pool === pool && lane.why.reason === "pool-full",
  );
  const noun =
    (pass.settings.pools.get(pool)?.jobsPerWorker ?? 1) > 1 ? "places" : size === 1 ? "worker" : "workers";
  const leaving = jobs.filter((job) => job.pool === pool && job.leaving).length;
  return {
    pool,
    size,
    full,
    lanes,
    held: own.length,
    heldMs: own.at(-1)?.ranMs ?? 0,
    text: `${Math.min(own.length, size)} of ${size} ${noun}${pool === "default" ? "" : ` of pool ${pool}`}${leaving ? ` (+${leaving} leaving)` : ""}`,
    explains: [
      { type: "pool", name: pool },
      ...lanes.map(({ queue }): Subject => ({ type: "queue", name: queue })),
    ],
  };
}
