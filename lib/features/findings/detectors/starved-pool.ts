import { formatDuration } from "../../../model/duration";
import { FOREGROUND } from "../../../model/sync";
import { addWorkers, isBuiltIn } from "../culprit-remedies";
import { behindSentence, culpritHarm, describeCulprit, whereClause } from "../describe-culprit";
import type { Detector, Look, Observation } from "../detector";
import type { Offer } from "../model/remedy";
import { readHold, type Hold } from "../pool-hold";
import { countWaiting, type WaitingLane } from "../reads/lanes";
import { groupBy, runningJobs, type RunningJob, type Some } from "../reads/running";
import { stuckGroups } from "../reads/stuck";
import { readUsual } from "../reads/usual-duration";
import { tasksOf, waitingEvidence, waitingSentence } from "../sufferers";
import { thresholdsOf } from "../thresholds";
import { listed, named } from "../words";

/** Work items that take this long, and have nearly all of a pool, make every other job wait for a worker. */
const BLOCKING_ITEM_MS = 1000;
const NEARLY_ALL = 0.8;
const FAIR_SHARE = 0.75;
/** A pool is short of full for a moment between two jobs. */
const LAPSE_PASSES = 3;

/** An unbroken time in which one culprit has had most of a pool. */
interface Spell {
  since: number;
  seenAt: number;
  /** The other tasks that were seen waiting in it. */
  delayed: string[];
}

function limitTask({ settings }: Look, task: string, { size, pool }: Hold): Offer[] {
  const concurrency = Math.floor(size * FAIR_SHARE);
  // With a key, `concurrency` is a limit for each of its values.
  if (concurrency < 1 || isBuiltIn(task) || settings.tasks.get(task)?.concurrencyKey) return [];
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
  look: Look,
  jobs: Some<RunningJob>,
  hold: Hold,
  open: boolean,
): Promise<boolean> {
  // With no limit on the task, a smaller share is only other jobs having their turn.
  const lasts = open && !look.settings.tasks.get(jobs[0].task)?.concurrency;
  if (!jobs[0].workItem || (hold.held <= hold.size * NEARLY_ALL && !lasts)) return false;
  return ((await readUsual(look, jobs))(jobs[0])?.ms ?? jobs[0].ranMs) >= BLOCKING_ITEM_MS;
}

async function observe(look: Look, jobs: Some<RunningJob>, hold: Hold, spell: Spell): Promise<Observation[]> {
  const [{ cause, culprit, task }] = jobs;
  const { starvedAfter } = thresholdsOf(look.settings);
  const open = look.openAs(cause) === "starved-pool";
  const running = await look.once(runningJobs);
  const groups = await look.once(stuckGroups);
  if (groups.some(({ behind }) => behind.some((job) => job.cause === cause))) return [];
  const stuck = groups.find((group) => group.cause === cause);

  const others = hold.lanes.filter((lane) => !jobs.some((job) => job.task === lane.task));
  spell.delayed = [...new Set([...spell.delayed, ...tasksOf(others)])];
  // Beside a healthy holder, an old backlog that gets its turns is only long.
  const starves = (lane: WaitingLane): boolean =>
    stuck
      ? lane.waitedMs >= starvedAfter
      : Math.min(lane.stillMs, open ? Infinity : look.watchedMs) >= starvedAfter &&
        !running.some((job) => job.task === lane.task);
  const starved = others.filter(starves);
  const spellMs = look.now - spell.since;
  const blocking =
    spellMs >= starvedAfter && spell.delayed.length > 0 && (await blocksAsFanOut(look, jobs, hold, open));
  if (starved.length === 0 && !blocking && !(open && stuck)) return [];

  const waiting = await countWaiting(look, hold.lanes);
  const described = await describeCulprit(look, jobs, stuck, waitingEvidence(waiting, hold.lanes));
  const gentle = [...limitTask(look, task, hold), ...addWorkers(look, hold.pool)];
  const victims = starved.length > 0 ? tasksOf(starved) : spell.delayed;
  const held = `has held ${hold.share} for ${formatDuration(Math.max(hold.heldMs, spellMs))}`;
  const delays = victims.length > 0 ? ` It holds up ${listed(victims)}.` : "";
  return [
    {
      ...described,
      cause,
      severity: stuck || starved.length > 0 ? "critical" : "warning",
      summary: `${named(culprit)} ${held}${whereClause(stuck)}.${behindSentence(stuck)}${delays}${waitingSentence(waiting)}`,
      harm: culpritHarm(jobs, stuck, waiting.waiting),
      // More workers, or a limit, free nothing that is stuck.
      remedies: stuck ? described.remedies : [...gentle, ...described.remedies, HAND_OFF],
      explains: [...described.explains, ...hold.explains],
    },
  ];
}

export const starvedPool: Detector = {
  kind: "starved-pool",
  async detect(look) {
    const lapseMs = LAPSE_PASSES * look.settings.engine.findings.interval + 1000;
    const earlier = Object.entries(look.recall<Record<string, Spell>>("spells") ?? {});
    const spells = Object.fromEntries(earlier.filter(([, { seenAt }]) => look.now - seenAt <= lapseMs));
    const running = (await look.once(runningJobs)).filter(
      ({ pool, inPlace }) => pool !== FOREGROUND && inPlace,
    );
    const found: Observation[] = [];
    for (const jobs of groupBy(running, ({ cause, pool }) => JSON.stringify([cause, pool]))) {
      const [{ cause, pool }] = jobs;
      const hold = await readHold(look, pool, jobs);
      if (hold.held * 2 <= hold.size) continue;
      const spell = (spells[cause] = { since: look.now, delayed: [], ...spells[cause], seenAt: look.now });
      found.push(...(await observe(look, jobs, hold, spell)));
    }
    look.remember("spells", spells);
    return found;
  },
};
