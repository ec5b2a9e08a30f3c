import { availableParallelism } from "node:os";
import type { Settings } from "../../../config/settings";
import { FOREGROUND } from "../../../model/sync";
import { monotonic } from "../../../runtime/clock";
import type { Allowance, Grant, PlannedLane, Seat } from "../dispatch/plan";
import type { TaskSpeeds } from "../dispatch/task-speeds";
import type { Pool } from "./pool";
import type { Worker } from "./worker";

const BEHIND_MS = 500;
const CORES = availableParallelism();

/** A queue's prefetch as jobs to a worker, or undefined if it is `auto`. */
export function fixedPrefetch(settings: Settings, queue: string): number | undefined {
  // Its caller waits, so it is claimed only for a worker that can start it.
  if (queue === FOREGROUND) return 1;
  const prefetch = settings.queues.get(queue)?.prefetch ?? "auto";
  return prefetch === "auto" ? undefined : prefetch === "none" ? 1 : Math.max(1, prefetch);
}

/**
 * Where a pool's own workers can take jobs now. A shared worker has a seat for each job, emptiest worker first. If
 * the `lanes` may go ahead, it also has seats for those that it is about to start.
 */
export function seatsOf(pool: Pool, settings: Settings, lanes: readonly PlannedLane[]): Seat<Worker>[] {
  const workers = pool.staying(false).filter((worker) => worker.open);
  const ahead = lanes.every((lane) => lane.goesAhead);
  const wanted = lanes.reduce((sum, lane) => sum + (lane.more ? Infinity : lane.ready), 0);
  const seats = workers
    .flatMap((worker) =>
      Array.from(
        { length: Math.min(wanted, ahead && worker.shared ? worker.roomAhead : worker.room) },
        (_, taken) => ({
          worker,
          load: worker.jobs.size + taken,
        }),
      ),
    )
    .sort((a, b) => a.load - b.load);
  const topUps = workers.flatMap((worker): Seat<Worker>[] => {
    if (worker.shared || worker.promised.size > 0 || worker.pace.isPaused(monotonic())) return [];
    const job = worker.running()[0]?.job;
    const room = job && job.losses === 0 ? (fixedPrefetch(settings, job.queue) ?? 0) - worker.jobs.size : 0;
    if (!job || room <= 0) return [];
    const priority = Math.max(...[...worker.jobs.values()].map((each) => each.job.priority));
    return [{ worker, topUp: { queue: job.queue, room, priority } }];
  });
  const soon = workers.filter((worker) => worker.isAboutToEnd).map((worker) => ({ worker, soon: true }));
  return [...seats, ...topUps, ...soon];
}

/** Every place has a worker with a job that it runs alone. The foreground pool is left out, since it has no burst. */
function isFull(pool: Pool): boolean {
  const busy = pool.staying(false).filter((worker) => !worker.shared && worker.jobs.size > 0);
  return pool.name !== FOREGROUND && busy.length >= pool.settings.workers;
}

/**
 * Starts the workers that the backlog is worth. Starting one costs as much as some thousands of quick jobs, so a
 * backlog of those is left to the workers that there are.
 */
export function grow(
  pool: Pool,
  lanes: readonly PlannedLane[],
  speeds: TaskSpeeds,
  keepSpare: boolean,
  crowd: boolean,
): void {
  const now = monotonic();
  const slowJobs = pool
    .staying(false)
    .flatMap((worker) => worker.running())
    .filter(({ slow }) => slow).length;
  // Instant jobs only compute, and the node needs a core too.
  const useful = ({ task }: PlannedLane): number => (speeds.isInstant(task) ? CORES - 1 : Infinity);
  const worth = (lane: PlannedLane): number =>
    Math.max(
      speeds.parallelism(lane.task, lane.ready, crowd),
      // With a fixed prefetch even quick jobs need the workers, since a claim takes only that many for each.
      lane.auto ? 0 : Math.ceil(lane.ready / lane.batch),
      // A lane is counted only so far. One that stays behind while its handlers keep workers busy is worth more of them.
      lane.waitedMs >= BEHIND_MS ? Math.min(lane.ready, 2 * speeds.inUse(lane.task, now), useful(lane)) : 0,
    );
  // Quick tasks share workers. Once a job has proved slow, any other task may be too, unless it has shown otherwise.
  const least = (lane: PlannedLane): number => (slowJobs > 0 && !speeds.isInstant(lane.task) ? 1 : 1e-9);
  const waiting = lanes.reduce((sum, lane) => sum + Math.max(least(lane), worth(lane)), 0);
  const needed = Math.ceil((slowJobs + waiting) / pool.settings.jobsPerWorker);
  const stalled = pool
    .staying(false)
    .filter((worker) => worker.shared && worker.open && worker.room === 0).length;
  pool.growTo(Math.max(needed, stalled) + Number(keepSpare || needed > 0), false);
  if (slowJobs > 0 && isFull(pool)) pool.keepStandby();
}

/**
 * Gives burst workers to tasks that hold none of a full pool's workers, one to each. A worker starts halfway to
 * `burstAfter`, to be warm when it is due. `againInMs` is when there will be more to do.
 */
export function burst(
  pool: Pool,
  lanes: readonly PlannedLane[],
  granted: readonly Grant<Worker>[],
  allowance: Allowance,
): { grants: Grant<Worker>[]; againInMs: number } {
  const { workers, burstAfter } = pool.settings;
  // A retiring worker counts: its place is taken for as long as its job is stuck.
  const own = [...pool.workers.values()].filter((worker) => !worker.place.burst);
  if (workers === 0 || own.length < workers || own.some((worker) => !worker.ready))
    return { grants: [], againInMs: Infinity };

  const served = new Set(granted.map(({ lane }) => lane.task));
  for (const worker of pool.workers.values()) for (const { job } of worker.running()) served.add(job.task);
  const starved = lanes.filter((lane) => !served.has(lane.task) && allowance.room(lane) > 0);
  const soon = new Set(starved.filter((lane) => lane.waitedMs >= burstAfter / 2).map((lane) => lane.task));
  const extra = pool.staying(true);
  pool.growTo(extra.filter((worker) => worker.jobs.size > 0).length + soon.size, true);

  const grants: Grant<Worker>[] = [];
  for (const worker of extra.filter((each) => each.room > 0 && each.jobs.size === 0)) {
    const [lane] = starved
      .filter((each) => each.waitedMs >= burstAfter && !served.has(each.task) && allowance.room(each) > 0)
      .sort(pool.roundRobin.compare);
    if (!lane) break;
    served.add(lane.task);
    pool.roundRobin.serve(lane);
    const count = Math.min(worker.shared ? worker.room : lane.batch, allowance.room(lane));
    allowance.spend(lane, count);
    grants.push({ lane, worker, count });
  }
  const waits = starved.flatMap(({ waitedMs }) => [burstAfter / 2 - waitedMs, burstAfter - waitedMs]);
  return { grants, againInMs: Math.min(...waits.filter((ms) => ms > 0)) };
}

/** Takes back the prefetched jobs that would otherwise start before a more urgent one that waits. */
export function makeWayFor(pool: Pool, priority: number): void {
  for (const worker of pool.workers.values()) {
    if (worker.worstPriority > priority && worker.behind().some(({ job }) => job.priority > priority))
      void worker.takeBack();
  }
}
