import { setImmediate } from "node:timers/promises";
import type { Queryable } from "../../../../db/connection";
import { inScope } from "../../../../db/scope";
import { wallClock } from "../../../model/text/wall-clock";
import { deliveriesEach } from "../for-each/row-sql";
import { boundsOf } from "../model/cron/bounds";
import { readCron, splitCron } from "../model/cron/cron-pattern";
import { nextRunDay } from "../model/cron/run-days";
import type { Timing } from "../model/cron/timing";
import { remembered } from "../model/remembered";
import type { Forecast } from "../model/subscriptions";
import { IS_DROPPED } from "../saving/dropped-schedules";
import { TIMING_COLUMNS, withCalendars, type StoredTiming } from "./read-timing";

// Stepping through a week of every schedule would take minutes: one that fires each second has 604,800
// occurrences. So runs are counted per minute, and croner parses each distinct field once.

const MINUTE = 60_000;
const DAY_MINUTES = 1440;
const WEEK_MINUTES = 7 * DAY_MINUTES;
const PEAKS = 5;

interface Group extends Timing {
  /** For each place in a spread, in minutes, how many subscriptions have it. */
  offsets: [number, number][];
}

/** Minutes since 1970. */
type Minute = number;

/** A zone's minutes ahead of UTC, before and after the one change that a week can hold. */
interface Clock {
  before: number;
  after: number;
  change: Minute;
}

function readClock(timezone: string, from: Minute, to: Minute): Clock {
  const offsetAt = (minute: Minute): number => {
    const { date, time } = wallClock(new Date(minute * MINUTE), timezone);
    return Date.parse(`${date}T${time}Z`) / MINUTE - minute;
  };
  const [before, after] = [offsetAt(from), offsetAt(to)];
  let [earlier, change] = [from, to];
  while (before !== after && change - earlier > 1) {
    const middle = Math.floor((earlier + change) / 2);
    if (offsetAt(middle) === before) earlier = middle;
    else change = middle;
  }
  return { before, after, change };
}

/** When the clocks show a minute: twice in a repeated hour, and never in a gap. */
function whenShown({ before, after, change }: Clock, shown: Minute): Minute[] {
  const [first, second] = [shown - before, shown - after];
  if (first < change) return second >= change ? [first, second] : [first];
  return second >= change ? [second] : [];
}

/** The values of one field. `fixed` if it has no `*` or step, which matters when the clocks change. */
function readField(field: string, unit: "minute" | "hour"): { values: number[]; fixed: boolean } {
  const pattern = readCron(unit === "hour" ? `0 ${field} * * *` : `${field} 0 * * *`);
  return { values: pattern[unit].flatMap((set, value) => (set ? [value] : [])), fixed: pattern.isFixedTime };
}

/** The midnights of the days on which it runs. */
function firingDays(timing: Timing, from: Minute, to: Minute): Minute[] {
  const midnights: Minute[] = [];
  let day = nextRunDay(timing, Math.floor(from / DAY_MINUTES) - 1);
  for (; day !== null && day * DAY_MINUTES < to + DAY_MINUTES; day = nextRunDay(timing, day + 1))
    midnights.push(day * DAY_MINUTES);
  return midnights;
}

/** How many runs start in each minute of the week after `now`. */
export async function runsPerMinute(groups: readonly Group[], now: Date): Promise<number[]> {
  const start = Math.floor(now.getTime() / MINUTE) + 1;
  // A run that is spread may have been due up to a day before.
  const [from, to] = [start - DAY_MINUTES, start + WEEK_MINUTES];
  const clockOf = remembered((timezone) => readClock(timezone, from, to));
  const sixtiethsOf = remembered((field) => readField(field, "minute"));
  const hoursOf = remembered((field) => readField(field, "hour"));
  const runs = new Array<number>(WEEK_MINUTES).fill(0);

  function count(group: Group): void {
    const { cron, timezone, offsets } = group;
    const [second = "", minute = "", hour = ""] = splitCron(cron).times.split(" ");
    const [seconds, minutes, hours] = [sixtiethsOf(second), sixtiethsOf(minute), hoursOf(hour)];
    const fixed = seconds.fixed && minutes.fixed && hours.fixed;
    const clock = clockOf(timezone);

    const due = new Map<Minute, number>();
    let jumped = false;
    for (const midnight of firingDays(group, from, to)) {
      for (const shown of hours.values.flatMap((h) => minutes.values.map((m) => midnight + h * 60 + m))) {
        const real = whenShown(clock, shown);
        for (const at of fixed ? real.slice(0, 1) : real) due.set(at, seconds.values.length);
        jumped ||= fixed && real.length === 0;
      }
    }
    // The times in a gap run once, at the jump, unless the schedule fires in that very second anyway.
    const atJump = due.get(clock.change) ?? 0;
    if (jumped && !(atJump && seconds.values[0] === 0)) due.set(clock.change, atJump + 1);
    const { first, last } = boundsOf(group);
    for (const [at, all] of due) {
      const isWithin = (second: number): boolean =>
        at * MINUTE + second * 1000 >= first && at * MINUTE + second * 1000 <= last;
      const times = isWithin(0) && isWithin(59) ? all : seconds.values.filter(isWithin).length;
      for (const [offset, subscriptions] of offsets) {
        const index = at + offset - start;
        if (index >= 0 && index < WEEK_MINUTES) runs[index] = (runs[index] ?? 0) + subscriptions * times;
      }
    }
  }

  let rested = performance.now();
  for (const group of groups) {
    try {
      count(group);
    } catch {
      // A schedule that cannot be read will not run. The scheduler reports it.
    }
    if (performance.now() - rested > 20) rested = await setImmediate().then(() => performance.now());
  }
  return runs;
}

export async function readForecast(sql: Queryable, now: Date): Promise<Forecast> {
  const groups = await sql<(StoredTiming & Pick<Group, "offsets">)[]>`
    select cron, timezone, calendar, "onHoliday", "startAt", "endAt", "keptDays",
      json_agg(json_build_array(minutes, count)) as offsets
    from (select ${sql.unsafe(TIMING_COLUMNS)}, offset_ms / 60000 as minutes, sum(${deliveriesEach(sql)}) as count
          from signalbox.subscription
          where next_due_at is not null and not ${sql.unsafe(IS_DROPPED)} and ${inScope(sql, "id")}
          group by 1, 2, 3, 4, 5, 6, 7, 8) places
    group by 1, 2, 3, 4, 5, 6, 7`;
  const start = Math.floor(now.getTime() / MINUTE) + 1;
  const timeOf = (minute: Minute): string => new Date(minute * MINUTE).toISOString();
  const runs = await runsPerMinute(await withCalendars(sql, groups), now);
  const minutes = runs.map((count, index) => ({ minute: start + index, count }));

  const hours = new Map<Minute, Forecast["hours"][number]>();
  for (const { minute, count } of minutes) {
    const top = minute - (minute % 60);
    const hour = hours.get(top) ?? { at: timeOf(top), total: 0, peak: 0, peakAt: timeOf(minute) };
    hour.total += count;
    if (count > hour.peak) Object.assign(hour, { peak: count, peakAt: timeOf(minute) });
    hours.set(top, hour);
  }
  const busiest = minutes.filter(({ count }) => count > 0).sort((a, b) => b.count - a.count);
  return {
    total: busiest.reduce((sum, { count }) => sum + count, 0),
    hours: [...hours.values()],
    peaks: busiest.slice(0, PEAKS).map(({ minute, count }) => ({ at: timeOf(minute), count })),
  };
}
