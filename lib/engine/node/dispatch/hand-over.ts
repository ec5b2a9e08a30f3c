import { monotonic } from "../../../runtime/clock";
import { LOSSES_TO_RUN_ALONE, markRunning, type ClaimedJob } from "../../store";
import type { NodeContext } from "../node-context";
import type { Worker } from "../workers/worker";
import { deal, type Hand } from "./deal";
import type { LaneRequest } from "./lane-requests";

const ALONE_RETRY_MS = 1000;
const countedBursts = new WeakSet<Worker>();

export function give(
  { controls, activity, lease, ledger, supervisor }: NodeContext,
  worker: Worker,
  jobs: readonly ClaimedJob[],
  expectedMs?: number,
): void {
  const isAllowed = (job: ClaimedJob, at: number): boolean =>
    (job.task === jobs[at - 1]?.task && job.queue === jobs[at - 1]?.queue) || controls.allows(job);
  // Much can happen while a claim is under way.
  if (!worker.open || !lease.held || !jobs.every(isAllowed))
    return jobs.forEach((job) => ledger.release(job));
  worker.give(jobs, expectedMs);
  supervisor.onJobsGiven();
  if (!worker.place.burst || countedBursts.has(worker)) return;
  countedBursts.add(worker);
  supervisor.totalBurstWorkers += 1;
  if (jobs[0]) activity.emit("burstStarted", jobs[0], worker.place.pool, worker.place.name);
}

/** A job that has been lost before is recorded as running before it runs, so that another loss can be laid to it. */
async function giveSuspects(
  context: NodeContext,
  hands: { worker: Worker; job: ClaimedJob }[],
): Promise<void> {
  const { sql, clock, ledger, supervisor } = context;
  const runsAlone = (job: ClaimedJob): boolean => job.losses >= LOSSES_TO_RUN_ALONE;
  let taken = supervisor.workers.some((worker) => worker.running().some(({ job }) => runsAlone(job)));
  const starting = hands.filter(({ worker, job }) => {
    if (!worker.shared && worker.memory.inherited) {
      // If it were ended for memory here, that might again be for what others have left.
      worker.replace(`it has kept ${worker.memory.restingMb} MiB, and job ${job.id} is owed a fair start`);
      ledger.release(job);
      return false;
    }
    if (!runsAlone(job)) return true;
    if (!taken) return (taken = true);
    ledger.release(job, ALONE_RETRY_MS);
    return false;
  });
  const marks = starting.map(({ worker, job }) => {
    return {
      jobId: job.id,
      claim: job.claim,
      worker: worker.place.name,
      backend: worker.backend,
      startedAt: clock.at(),
    };
  });
  const written = await markRunning(sql, marks).catch(() => new Set<string>());
  for (const { worker, job } of starting) {
    // It must start at once, so no more are sent ahead of it until it has found room.
    if (worker.room === 0) worker.pace.pause(monotonic());
    if (written.has(job.id) && worker.room > 0) give(context, worker, [job]);
    else ledger.release(job);
  }
}

/** Sends claimed jobs to the workers that they were claimed for, and releases any that none can take. */
export async function handOver(
  context: NodeContext,
  lanes: readonly (Pick<LaneRequest, "lane" | "expectedMs"> & {
    grants: Hand<Worker>[];
    jobs: ClaimedJob[];
  })[],
): Promise<void> {
  const batches = new Map<Worker, { jobs: ClaimedJob[]; expectedMs: number }>();
  const suspects: { worker: Worker; job: ClaimedJob }[] = [];
  const isSuspect = (job: ClaimedJob): boolean => job.losses > 0;
  const isFree = (worker: Worker): boolean => worker.shared || (worker.room > 0 && !batches.has(worker));

  for (const { lane, grants, jobs, expectedMs = Infinity } of lanes) {
    if (jobs.some(isSuspect)) context.ledger.speeds.unbatch(lane.task);
    const { hands, left } = deal(jobs, grants, isSuspect, isFree);
    for (const job of left) context.ledger.release(job);
    // It needs a worker to itself, and topping up a busy one would only claim it again.
    if (left.some(isSuspect))
      for (const worker of lane.pool?.staying(false) ?? []) worker.pace.pause(monotonic());
    for (const { worker, jobs: hand } of hands) {
      const batch = batches.get(worker) ?? { jobs: [], expectedMs: 0 };
      batches.set(worker, batch);
      batch.expectedMs += hand.length * expectedMs;
      for (const job of hand) {
        if (!isSuspect(job)) batch.jobs.push(job);
        else suspects.push({ worker, job });
      }
    }
  }
  if (suspects.length > 0) await giveSuspects(context, suspects);
  for (const [worker, { jobs, expectedMs }] of batches) {
    // A batch may come from several lanes.
    if (jobs.length > 0)
      give(
        context,
        worker,
        jobs.sort((a, b) => a.priority - b.priority),
        expectedMs,
      );
  }
}
