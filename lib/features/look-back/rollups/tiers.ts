import { TASK_STAT_SECONDS } from "../../../../db/schema/rollups";

const DAY_MS = 86_400_000;

export interface Tier {
  seconds: number;
  keepMs: number;
}

/** The tiers of `task_rollup` and `queue_rollup`, finest first. Each is a whole number of the one before. */
export const TIERS: readonly Tier[] = [
  { seconds: 60, keepMs: 8 * DAY_MS },
  { seconds: 600, keepMs: 35 * DAY_MS },
  { seconds: 3600, keepMs: 92 * DAY_MS },
  { seconds: 86_400, keepMs: 400 * DAY_MS },
];

/** `task_stat` and `queue_sample` themselves, which are kept for a day at the least. */
export const RAW: Tier = { seconds: TASK_STAT_SECONDS, keepMs: DAY_MS };

const MAX_POINTS = 120;
const STEP_SECONDS = [10, 30, 60, 180, 300, 600, 1800, 3600, 7200, 10_800, 21_600, 43_200, 86_400];

/** A range in whole steps. Times are milliseconds since 1970, and `to` is excluded. */
export interface Steps {
  from: number;
  to: number;
  stepMs: number;
  /** The tier that the steps are summed from. */
  seconds: number;
}

/** Widens a range to the finest steps that fit a chart and are still kept. */
export function chooseSteps(from: number, to: number, now: number): Steps {
  const tierOf = (step: number): Tier => TIERS.findLast(({ seconds }) => step % seconds === 0) ?? RAW;
  const least = (to - from) / 1000 / MAX_POINTS;
  const step =
    STEP_SECONDS.find((each) => each >= least && now - from + each * 1000 <= tierOf(each).keepMs) ??
    Math.ceil(least / 86_400) * 86_400;
  const stepMs = step * 1000;
  const [first, last] = [Math.floor(from / stepMs), Math.ceil(to / stepMs)];
  return { from: first * stepMs, to: last * stepMs, stepMs, seconds: tierOf(step).seconds };
}

export type Span = Omit<Steps, "stepMs">;

/** The same range in the fewest rows: whole days in the middle, then hours and minutes at the edges. */
export function coarsestSpans({ from, to, seconds }: Span): Span[] {
  if (from >= to) return [];
  const next = TIERS.find((tier) => tier.seconds > seconds);
  const ms = (next?.seconds ?? 0) * 1000;
  const [start, end] = [Math.ceil(from / ms) * ms, Math.floor(to / ms) * ms];
  if (!next || start >= end) return [{ from, to, seconds }];
  return [
    { from, to: start, seconds },
    ...coarsestSpans({ from: start, to: end, seconds: next.seconds }),
    { from: end, to, seconds },
  ].filter((span) => span.from < span.to);
}

/** The same for the steps of a tier that lie wholly between two moments. */
export function spansBetween(from: number, to: number, seconds = RAW.seconds): Span[] {
  const ms = seconds * 1000;
  return coarsestSpans({ from: Math.ceil(from / ms) * ms, to: Math.floor(to / ms) * ms, seconds });
}
