import { groupBy } from "../../../model/group-by";
import type { Pass } from "../../findings";
import { readTallySteps, spansBetween, sumSteps, type Span } from "../../look-back";
import { isSound, logSumsOf, type Usual } from "../usual/durations";
import { readGaps } from "../usual/gaps";
import { readUsual } from "../usual/read-usual";
import { readSpells, storeSpells, type Spell } from "../usual/spells";
import { blamesOf, isCrowded } from "./blame";
import { isBesideBacklog, isNews } from "./is-news";
import { LASTS_MS, slowStretch, STEP_MS } from "./judge";
import { keptFor } from "./kept-reads";
import type { Slowdown } from "./slowdown";
import { readSuspects } from "./suspects";

const MEMORY = "slower:tasks";
/** Of tasks in one look, so that a host that slows them all costs no more than this many. */
const MOST_TASKS = 20;
const CORE_SHARE = 1 / 20_000;
const MINUTE_MS = 60_000;
/** A task that runs seldom is looked at over this many of its usual gaps, up to a day. */
const SELDOM_RUNS = 8;
const DAY_MS = 86_400_000;

/** The tasks that were slow at the last look. What is usual stays as it was before `since`, however long this lasts. */
type Memory = { task: string; since: number; cause?: string; wasBesideBacklog?: boolean }[];

interface Looked {
  usual: Usual;
  /** It may go this long without a run, which says nothing of its speed. */
  gapMs: number;
  isOpen: boolean;
}

/** The last minutes in the finest steps, and before that in minutes. Less will do once it is known when the slowdown began. */
function recentSpans({ now, thresholds }: Pass, { usual, gapMs, isOpen }: Looked): Span[] {
  const seldomMs = Math.max(2 * gapMs, Math.min(DAY_MS, (SELDOM_RUNS * 1000) / usual.perSecond));
  const fine = Math.floor((now - (isOpen ? 0 : LASTS_MS) - MINUTE_MS) / MINUTE_MS) * MINUTE_MS;
  const minutes = Math.floor((now - (isOpen ? 1 : 2) * thresholds.trendWindow) / MINUTE_MS) * MINUTE_MS;
  // Rounded up to a power of two, so that most tasks share one read.
  const earlier = minutes - 2 ** Math.ceil(Math.log2(seldomMs / MINUTE_MS)) * MINUTE_MS;
  return [
    { from: fine, to: now + STEP_MS, seconds: STEP_MS / 1000 },
    { from: Math.min(minutes, fine), to: fine, seconds: 60 },
    ...(seldomMs > thresholds.trendWindow ? spansBetween(earlier, Math.min(minutes, fine), 60) : []),
  ];
}

async function readUsuals(
  pass: Pass,
  tasks: readonly string[],
  memory: Memory,
  spells: readonly Spell[],
): Promise<Map<string, Looked>> {
  const latest = pass.now - pass.thresholds.usualAfter;
  const usuals = new Map<string, Looked>();
  for (const task of tasks) {
    const { since = Infinity, cause } = memory.find((each) => each.task === task) ?? {};
    const own = spells.filter((spell) => spell.task === task);
    const key = JSON.stringify([task, since < latest && since, own]);
    const usual = await keptFor(pass, key, CORE_SHARE, () =>
      readUsual(pass.sql, task, Math.min(since, latest), own),
    );
    if (!usual) continue;
    const gaps = await keptFor(pass, `gaps of ${task}`, CORE_SHARE, () => readGaps(pass.sql, task, pass.now));
    usuals.set(task, { usual, gapMs: cause ? gaps.longestMs : gaps.typicalMs, isOpen: cause !== undefined });
  }
  return usuals;
}

/** The tasks that are slower than usual now. Give the result to `noteCauses`. */
export async function readSlowdowns(pass: Pass, skips: (task: string) => boolean): Promise<Slowdown[]> {
  const { sql, now, thresholds } = pass;
  const before = pass.recall<Memory>(MEMORY) ?? [];
  const isOpen = ({ cause }: Memory[number]): boolean =>
    cause !== undefined && pass.openAs(cause) !== undefined;
  const names = [
    ...before.filter(isOpen).map(({ task }) => task),
    ...(await readSuspects(pass)),
    ...before.map(({ task }) => task),
  ];
  const tasks = [...new Set(names)].filter((task) => !skips(task)).slice(0, MOST_TASKS);
  const spells = tasks.length + before.length > 0 ? await readSpells(sql) : [];
  const usuals = await readUsuals(pass, tasks, before, spells);

  const memory: Memory = [];
  const slowdowns: Slowdown[] = [];
  for (const alike of groupBy([...usuals], ([, looked]) => JSON.stringify(recentSpans(pass, looked)))) {
    const all = await readTallySteps(
      sql,
      recentSpans(pass, alike[0][1]),
      alike.map(([task]) => task),
    );
    for (const [task, { usual, gapMs }] of alike) {
      const earlier = before.find((each) => each.task === task);
      const notBefore = Math.max(
        0,
        ...spells.flatMap((each) => (each.task === task ? (each.until ?? each.since) - STEP_MS : [])),
      );
      const steps = all
        .filter((step) => step.task === task && step.at > notBefore && isSound(step))
        .map((step) => ({ ...step, logs: logSumsOf(step.durations) }));
      const cause = earlier && isOpen(earlier) ? earlier.cause : undefined;
      // A few quick runs are no recovery.
      const overMs = cause ? Math.min(LASTS_MS, thresholds.trendWindow) / 2 : 0;
      const stretch = slowStretch(steps, usual, thresholds.slowerBy, overMs);
      const [latest, first] = [stretch[0], stretch.at(-1)];
      const quietMs = Math.max(thresholds.trendWindow, 3 * STEP_MS, 3000 / usual.perSecond, 2 * gapMs);
      if (!latest || !first || now - latest.at - STEP_MS > quietMs) continue;

      // A stretch may reach back further than is read.
      const since =
        earlier && (cause || (first === steps.at(-1) && earlier.since < first.at)) ? earlier.since : first.at;
      const recent = sumSteps(stretch);
      const until = Math.min(now, latest.at + STEP_MS);
      const wasBesideBacklog =
        earlier?.wasBesideBacklog || (await isBesideBacklog(pass, task, recent.busyMs / (until - first.at)));
      memory.push({ task, since, cause, wasBesideBacklog });
      const blames = blamesOf(recent, usual.tally);
      if (!blames) continue;
      const slowdown = { task, since, recent, usual, blames, cause };
      const seen = { from: first.at, until, isCrowded: wasBesideBacklog || isCrowded(blames) };
      if (cause || (await isNews(pass, slowdown, seen, spells))) slowdowns.push(slowdown);
    }
  }

  const over = before.filter((each) => isOpen(each) && !memory.some(({ task }) => task === each.task));
  if (!pass.preview)
    await storeSpells(
      sql,
      over.map(({ task, since }) => ({ task, since, until: now })),
    );
  pass.remember(MEMORY, memory.length > 0 ? memory : undefined);
  return slowdowns;
}

/** Has each stay with this cause for as long as its finding is open. */
export function noteCauses(pass: Pass, causes: ReadonlyMap<string, string>): void {
  const memory = pass
    .recall<Memory>(MEMORY)
    ?.map((each) => ({ ...each, cause: causes.get(each.task) ?? each.cause }));
  pass.remember(MEMORY, memory);
}
