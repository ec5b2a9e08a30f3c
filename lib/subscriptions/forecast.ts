import { setImmediate as breathe } from "node:timers/promises";
import { CronPattern } from "croner";
import type { Queryable } from "../../db/connection";
import type { Forecast } from "../model/api/subscriptions";
import { CRON_OPTIONS, nextOccurrences, occurrencesOf } from "../model/cron";
import { wallClock } from "./placeholders";

// Stepping through a week of every schedule would take minutes: one that fires each second has 604,800
// occurrences. So runs are counted per minute, from the sets of hours and minutes that croner has parsed.

const MINUTE = 60_000;
const DAY_MINUTES = 1440;
const WEEK_MINUTES = 7 * DAY_MINUTES;
const PEAKS = 5;

interface Group {
  cron: string;
  timezone: string;
  /** For each place in a spread, in minutes, how many subscriptions have it. */
  offsets: [number, number][];
}

/** Minutes since 1970. */
type Minute = number;

interface Clock {
  /** For each minute on the zone's clocks, the real minutes that show it: two in a repeated hour, none in a gap. */
  shows: Map<Minute, Minute[]>;
  changes: boolean;
}

function readClock(timezone: string, from: Minute, to: Minute): Clock {
  const shows = new Map<Minute, Minute[]>();
  const offsets = new Set<number>();
  let offset = 0;
  for (let minute = from; minute < to; minute++) {
    // Clocks change only on a quarter of an hour.
    if (minute === from || minute % 15 === 0) {
      const { date, time } = wallClock(new Date(minute * MINUTE), timezone);
      offset = Date.parse(`${date}T${time}Z`) / MINUTE - minute;
      offsets.add(offset);
    }
    shows.set(minute + offset, [...(shows.get(minute + offset) ?? []), minute]);
  }
  return { shows, changes: offsets.size > 1 };
}

function indexesOf(flags: number[]): number[] {
  return flags.flatMap((flag, index) => (flag ? [index] : []));
}

/** The midnights of the days that fit an expression's last three fields. */
function firingDays(dayFields: string, from: Minute, to: Minute): Minute[] {
  const after = new Date((from - 2 * DAY_MINUTES) * MINUTE);
  return nextOccurrences({ cron: `0 0 ${dayFields}`, timezone: "UTC" }, after, 12)
    .map((midnight) => midnight.getTime() / MINUTE)
    .filter((midnight) => midnight < to + DAY_MINUTES);
}

function remembered<Value>(find: (key: string) => Value): (key: string) => Value {
  const known = new Map<string, Value>();
  return (key) => known.get(key) ?? (known.set(key, find(key)).get(key) as Value);
}

/** How many runs start in each minute of the week after `now`. */
export async function runsPerMinute(groups: readonly Group[], now: Date): Promise<number[]> {
  const start = Math.floor(now.getTime() / MINUTE) + 1;
  // A run that is spread may have been due up to a day before.
  const [from, to] = [start - DAY_MINUTES, start + WEEK_MINUTES];
  const clockOf = remembered((timezone) => readClock(timezone, from, to));
  const daysOf = remembered((dayFields) => firingDays(dayFields, from, to));
  const runs = new Array<number>(WEEK_MINUTES).fill(0);

  function count({ cron, timezone, offsets }: Group): void {
    const pattern = new CronPattern(cron.trim(), undefined, CRON_OPTIONS);
    const clock = clockOf(timezone);
    const perMinute = indexesOf(pattern.second).length;
    const times = indexesOf(pattern.hour).flatMap((hour) =>
      indexesOf(pattern.minute).map((minute) => hour * 60 + minute),
    );
    const add = (due: Minute, each: number): void => {
      for (const [offset, subscriptions] of offsets) {
        const index = due + offset - start;
        if (index >= 0 && index < WEEK_MINUTES) runs[index] = (runs[index] ?? 0) + subscriptions * each;
      }
    };
    if (pattern.isFixedTime && clock.changes) {
      // Only croner knows what becomes of a fixed time in the week of a change, and such schedules fire rarely.
      const next = occurrencesOf({ cron, timezone });
      for (let at = next(new Date(from * MINUTE)); at && at.getTime() < to * MINUTE; at = next(at)) {
        add(Math.floor(at.getTime() / MINUTE), 1);
      }
      return;
    }
    for (const midnight of daysOf(pattern.pattern.trim().split(/\s+/).slice(-3).join(" "))) {
      for (const time of times) for (const due of clock.shows.get(midnight + time) ?? []) add(due, perMinute);
    }
  }

  let rested = performance.now();
  for (const group of groups) {
    try {
      count(group);
    } catch {
      // A schedule that cannot be read will not run. The scheduler reports it.
    }
    if (performance.now() - rested > 20) rested = await breathe().then(() => performance.now());
  }
  return runs;
}

export async function readForecast(sql: Queryable, now: Date): Promise<Forecast> {
  const groups = await sql<Group[]>`
    select cron, timezone, json_agg(json_build_array(minutes, count)) as offsets
    from (select cron, timezone, offset_ms / 60000 as minutes, count(*) from signalbox.subscription
          where next_due_at is not null group by 1, 2, 3) places
    group by 1, 2`;
  const start = Math.floor(now.getTime() / MINUTE) + 1;
  const timeOf = (minute: Minute): string => new Date(minute * MINUTE).toISOString();
  const minutes = (await runsPerMinute(groups, now)).map((count, index) => ({
    minute: start + index,
    count,
  }));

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
