import { bucketMs, percentile, type Histogram } from "../../../model/histogram";
import type { Tally } from "../../../model/tally";
import { attemptsOf } from "../time-spent";

/** Durations by their logarithms, on which a task that has become ten times slower has only moved along. */
export interface LogSums {
  runs: number;
  sum: number;
  squares: number;
}

export function logSumsOf(durations: Histogram): LogSums {
  const sums = { runs: 0, sum: 0, squares: 0 };
  for (const [bucket, count] of Object.entries(durations)) {
    const log = Math.log(bucketMs(bucket));
    sums.runs += count;
    sums.sum += count * log;
    sums.squares += count * log * log;
  }
  return sums;
}

/** The median. The mean takes its place where the two agree, since only the mean is exact. */
export function typicalMs(tally: Pick<Tally, "durations" | "busyMs">): number {
  const [medianMs, meanMs] = [percentile(tally.durations, 0.5) ?? 0, tally.busyMs / attemptsOf(tally)];
  return Math.abs(meanMs - medianMs) <= 0.12 * medianMs ? meanMs : medianMs;
}

/** Attempts that mostly fail, or are killed, take a time of their own. It says nothing of the task's speed. */
export const isSound = ({ completed, failed, killed }: Tally): boolean =>
  completed > 0 && completed >= failed + killed;

/** A task's usual durations. */
export interface Usual {
  tally: Tally;
  meanLog: number;
  deviation: number;
  typicalMs: number;
  /** Nine in ten are shorter. Of few runs the longest are left out, since those were the first in their workers. */
  longMs: number;
  p95Ms: number;
  perSecond: number;
  /** In its busiest step. */
  peakPerSecond: number;
}

const LEAST_USUAL_RUNS = 10;
const COLD_RUNS = 10;
/** No task is steadier than its histogram can show. */
const LEAST_DEVIATION = 0.1;

export function usualOf(tally: Tally, rates: Pick<Usual, "perSecond" | "peakPerSecond">): Usual | undefined {
  const { runs, sum, squares } = logSumsOf(tally.durations);
  if (runs < LEAST_USUAL_RUNS) return undefined;
  const meanLog = sum / runs;
  return {
    tally,
    meanLog,
    deviation: Math.sqrt(Math.max(LEAST_DEVIATION ** 2, squares / runs - meanLog ** 2)),
    typicalMs: typicalMs(tally),
    longMs: percentile(tally.durations, Math.max(0.5, Math.min(0.9, 1 - COLD_RUNS / runs))) ?? 0,
    p95Ms: percentile(tally.durations, 0.95) ?? 0,
    ...rates,
  };
}
