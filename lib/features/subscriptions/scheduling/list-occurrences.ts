import { wallClock } from "../../../model/text/wall-clock";
import { boundsOf } from "../model/cron/bounds";
import { occurrencesOf } from "../model/cron/cron";
import { cronOn } from "../model/cron/cron-pattern";
import { altersDays } from "../model/cron/run-days";
import { type NextOccurrence, type Timing } from "../model/cron/timing";

const HOUR_MS = 3_600_000;
const LONGEST_GAP_MS = 40 * 366 * 24 * HOUR_MS;
// Finding thousands takes long enough for the process to serve nobody, and a transaction to be ended as idle.
const OCCURRENCES_PER_STEP = 200;

export interface Range {
  from: Date;
  /** Not included. */
  to: Date;
}

/** Whether a range surely holds more than `limit`. It counts on the wall clock, which needs no zone and is ten times as quick. */
export function holdsMoreThan(limit: number, timing: Timing, range: Range): boolean {
  if (altersDays(timing)) return false;
  const { cron, timezone } = timing;
  const { first, last } = boundsOf(timing);
  const [from, to] = [new Date(Math.max(+range.from, first)), new Date(Math.min(+range.to, last))];
  const pattern = cronOn(cron, { utcOffset: 0 });
  const { date, time } = wallClock(from, timezone);
  let at: Date | null = new Date(`${date}T${time}Z`);
  // The clocks may have gone back meanwhile.
  const end = at.getTime() + (to.getTime() - from.getTime()) - HOUR_MS;
  for (let count = 0; count <= limit; count++) {
    at = pattern.nextRun(at);
    if (!at || !(at.getTime() < end)) return false;
  }
  return true;
}

/** The occurrences in a range, or undefined if they are more than `limit`. It awaits `rest` now and then. */
export async function listOccurrences(
  schedule: Timing,
  { from, to }: Range,
  limit: number,
  rest: () => PromiseLike<unknown>,
): Promise<Date[] | undefined> {
  const next = occurrencesOf(schedule);
  const times: Date[] = [];
  for (let at = next(new Date(from.getTime() - 1)); at && at < to; at = next(at)) {
    if (times.push(at) > limit) return undefined;
    if (times.length % OCCURRENCES_PER_STEP === 0) await rest();
  }
  return times;
}

/** The last occurrence before a time, found by halving. */
export function previousOccurrence(next: NextOccurrence, before: Date): Date | null {
  const firstAfter = (ms: number): Date | null => {
    const at = next(new Date(ms));
    return at && at < before ? at : null;
  };
  let [early, late] = [before.getTime() - LONGEST_GAP_MS, before.getTime()];
  while (late - early > 1) {
    const middle = Math.floor((early + late) / 2);
    if (firstAfter(middle)) early = middle;
    else late = middle;
  }
  return firstAfter(early);
}
