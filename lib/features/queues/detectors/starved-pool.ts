import { formatDuration } from "../../../model/duration";
import { groupBy, type Some } from "../../../model/group-by";
import { isBuiltInTask } from "../../../model/jobs/built-in";
import { FOREGROUND } from "../../../model/sync";
import { listed } from "../../../model/text/words";
import { named, type Detector, type Observation, type Offer, type Pass } from "../../findings";
import { countWaiting, tasksOf, waitingEvidence, waitingSentence, type WaitingLane } from "../../nodes";
import { addWorkers, switchToIo } from "./room-remedies";
import { behindSentence, describeJobs, harmOfJobs, locationPhrase } from "./running/describe-jobs";
import { readPoolShare, type PoolShare } from "./running/pool-share";
import { runningJobs, type RunningJob } from "./running/running-jobs";
import { stuckGroups } from "./running/stuck-jobs";
import { readUsual } from "./running/usual-duration";

/** Work items that take this long, and have nearly all of a pool, make every other job wait for a worker. */
const BLOCKING_ITEM_MS = 1000;
const NEARLY_ALL = 0.8;
const FAIR_SHARE = 0.75;
/** A pool is short of full for a moment between two jobs. */
const LAPSE_PASSES = 3;

/** An unbroken time in which one rule or task has had most of a pool. */
interface Streak {
  since: number;
  seenAt: number;
  /** The other tasks that were seen waiting in it. */
  delayed: string[];
}

function limitTask({ settings }: Pass, task: string, { size, pool }: PoolShare): Offer[] {
  const concurrency = Math.floor(size * FAIR_SHARE);
  // With a key, `concurrency` is a limit for each of its values.
  if (concurrency < 1 || isBuiltInTask(task) || settings.tasks.get(task)?.concurrencyKey) return [];
  const preview = `Run at most ${concurrency} jobs of task ${task} at once. As they end, that leaves ${size - concurrency} in pool ${pool} to others.`;
  const steps: Offer["steps"] = [{ do: "change", kind: "task", name: task, patch: { concurrency } }];
  return [{ id: "limit-task", label: "Limit the task", preview, steps }];
}

const HAND_OFF: Offer = {
  id: "hand-off",
  label: "Hand the wait off",
  preview: "If the jobs only wait for another system, have them return ctx.handOff, which frees the worker.",
};

async function blocksAsFanOut(
  pass: Pass,
  jobs: Some<RunningJob>,
  share: PoolShare,
  open: boolean,
): Promise<boolean> {
  // With no limit on the task, a smaller share is only other jobs getting theirs.
  const lasts = open && !pass.settings.tasks.get(jobs[0].task)?.concurrency;
  if (!jobs[0].itemOf || (share.held <= share.size * NEARLY_ALL && !lasts)) return false;
  return ((await readUsual(pass, jobs))(jobs[0])?.ms ?? jobs[0].ranMs) >= BLOCKING_ITEM_MS;
}

async function observe(
  pass: Pass,
  jobs: Some<RunningJob>,
  share: PoolShare,
  streak: Streak,
): Promise<Observation | undefined> {
  const [{ cause, subject, task }] = jobs;
  const { starvedAfter } = pass.thresholds;
  const open = pass.openAs(cause) === "starved-pool";
  const running = await pass.once(runningJobs);
  const groups = await pass.once(stuckGroups);
  if (groups.some(({ behind }) => behind.some((job) => job.cause === cause))) return;
  const stuck = groups.find((group) => group.cause === cause);

  const others = share.lanes.filter((lane) => !jobs.some((job) => job.task === lane.task));
  streak.delayed = [...new Set([...streak.delayed, ...tasksOf(others)])];
  // Beside a healthy holder, an old backlog that keeps moving is only long.
  const starves = (lane: WaitingLane): boolean =>
    stuck
      ? lane.waitedMs >= starvedAfter
      : Math.min(lane.stalledMs, open ? Infinity : pass.watchedMs) >= starvedAfter &&
        !running.some((job) => job.task === lane.task);
  const starved = others.filter(starves);
  const streakMs = pass.now - streak.since;
  const blocking =
    streakMs >= starvedAfter && streak.delayed.length > 0 && (await blocksAsFanOut(pass, jobs, share, open));
  if (starved.length === 0 && !blocking && !(open && stuck)) return;

  const waiting = await countWaiting(pass, share.lanes);
  const described = await describeJobs(pass, jobs, stuck, waitingEvidence(waiting, share.lanes));
  const gentle = [
    ...limitTask(pass, task, share),
    ...addWorkers(pass, share.pool),
    ...switchToIo(pass, task, share.pool),
  ];
  const delayed = starved.length > 0 ? tasksOf(starved) : streak.delayed;
  const held = `has held ${share.text} for ${formatDuration(Math.max(share.heldMs, streakMs))}`;
  const delays = delayed.length > 0 ? ` It holds up ${listed(delayed)}.` : "";
  return {
    ...described,
    cause,
    severity: stuck || starved.length > 0 ? "critical" : "warning",
    summary: `${named(subject)} ${held}${locationPhrase(stuck)}.${behindSentence(stuck)}${delays}${waitingSentence(waiting)}`,
    harm: harmOfJobs(jobs, stuck, waiting.waiting),
    // More workers, or a limit, free nothing that is stuck.
    remedies: stuck ? described.remedies : [...gentle, ...described.remedies, HAND_OFF],
    explains: [...described.explains, ...share.explains],
  };
}

export const starvedPool: Detector = {
  kind: "starved-pool",
  order: 40,
  async detect(pass) {
    const lapseMs = LAPSE_PASSES * pass.thresholds.interval + 1000;
    const earlier = Object.entries(pass.recall<Record<string, Streak>>("spells") ?? {});
    const streaks = Object.fromEntries(earlier.filter(([, { seenAt }]) => pass.now - seenAt <= lapseMs));
    const running = (await pass.once(runningJobs)).filter(
      ({ pool, inPlace }) => pool !== FOREGROUND && inPlace,
    );
    const found = [];
    for (const jobs of groupBy(running, ({ cause, pool }) => JSON.stringify([cause, pool]))) {
      const [{ cause, pool }] = jobs;
      const share = await readPoolShare(pass, pool, jobs);
      if (share.held * 2 <= share.size) continue;
      const streak = (streaks[cause] = { since: pass.now, delayed: [], ...streaks[cause], seenAt: pass.now });
      found.push(await observe(pass, jobs, share, streak));
    }
    pass.remember("spells", streaks);
    return found;
  },
};
