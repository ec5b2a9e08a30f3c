import { bucketMs, countUpTo, percentile, type Histogram } from "../../../model/histogram";
import type { Tally } from "../../../model/tally";
import type { Thresholds } from "../../findings";
import { attemptsOf } from "../time-spent";
import { typicalMs, type LogSums, type Usual } from "../usual/durations";

export const STEP_MS = 10_000;
/** How long a slowdown must last. Cold starts after a deploy and hiccups are over by then. */
export const LASTS_MS = 180_000;
const LEAST_RUNS = 5;
/** Chance gives this much about once in ten million looks. */
const CERTAINTY = 16;
/** Under more load than ever, or among busy neighbours, a task is somewhat slower with nothing wrong. */
const UNDER_LOAD = 2;
/** Quick jobs that are each a little slower matter once that takes this many times `slowerAtLeast` in each second. */
const BUSY_TIMES = 20;

export type Limits = Pick<Thresholds, "slowerBy" | "slowerAtLeast" | "trendWindow">;

export interface Step {
  at: number;
  logs: LogSums;
}

/**
 * The latest steps, as far back as they have been slow. There are none if the very latest runs are not, taken
 * over `overMs` at least. `steps` come the latest first.
 */
export function slowStretch<Each extends Step>(
  steps: readonly Each[],
  usual: Usual,
  slowerBy: number,
  overMs: number,
): Each[] {
  const shift = Math.log(slowerBy);
  // The more a task's durations spread, the more runs it takes to tell where they lie.
  const enough = Math.max(LEAST_RUNS, 16 * usual.deviation ** 2);
  let [runs, excess, best, length, isTested] = [0, 0, 0, 0, false];
  for (const [index, { logs }] of steps.entries()) {
    runs += logs.runs;
    excess += logs.sum - logs.runs * usual.meanLog;
    const isEnough = runs >= enough && (steps[0]?.at ?? 0) - (steps[index + 1]?.at ?? 0) >= overMs;
    if (!isTested && isEnough && excess < (runs * shift) / 2) return [];
    isTested = isEnough;
    // The start is where the steps change from adding to this to taking from it.
    const score = excess - (runs * shift) / 2;
    if (score > best) [best, length] = [score, index + 1];
  }
  return steps.slice(0, length);
}

export interface Stretch {
  tally: Tally;
  lastedMs: number;
  /** It ran beside a batch, or most of the extra time went to waiting for a core, a connection or other jobs. */
  isCrowded: boolean;
}

/**
 * How unlikely it is that so many of the recent runs are long by chance, as a logarithm. It goes by ranks, so it holds
 * however the durations are spread.
 */
function surprise(recent: Histogram, usual: Histogram): number {
  const [runs, usualRuns] = [countUpTo(recent, Infinity), countUpTo(usual, Infinity)];
  const term = (share: number, chance: number): number => (share > 0 ? share * Math.log(share / chance) : 0);
  const scores = Object.keys(recent).map((bucket) => {
    const shorterMs = bucketMs(bucket);
    const share = 1 - countUpTo(recent, shorterMs) / runs;
    const chance = (usualRuns - countUpTo(usual, shorterMs) + 1) / (usualRuns + 2);
    return share > chance ? runs * (term(share, chance) + term(1 - share, 1 - chance)) : 0;
  });
  return Math.max(...scores);
}

export function matters(extraMs: number, perSecond: number, { slowerAtLeast }: Limits): boolean {
  return extraMs >= slowerAtLeast || extraMs * perSecond >= BUSY_TIMES * slowerAtLeast;
}

/** Whether a slow stretch is beyond chance, load and a passing hiccup. */
export function isSlower({ tally, lastedMs, isCrowded }: Stretch, usual: Usual, limits: Limits): boolean {
  const runs = attemptsOf(tally);
  if (runs < LEAST_RUNS || lastedMs < Math.min(LASTS_MS, limits.trendWindow)) return false;
  const perSecond = (1000 * runs) / lastedMs;
  const isUnderLoad = isCrowded || perSecond > 2 * usual.peakPerSecond;
  const ms = typicalMs(tally);
  if (ms < limits.slowerBy * (isUnderLoad ? UNDER_LOAD : 1) * usual.typicalMs) return false;

  if (!matters(ms - usual.typicalMs, isUnderLoad ? 0 : perSecond, limits)) return false;
  // A run of large jobs, of a size that the task often has, passes neither of these.
  const isBeyondUsual = ms > usual.longMs || (percentile(tally.durations, 0.95) ?? 0) >= 2 * usual.p95Ms;
  return isBeyondUsual && surprise(tally.durations, usual.tally.durations) >= CERTAINTY;
}
