import type { Cron } from "croner";
import { wallClock } from "../../../../model/text/wall-clock";
import {
  dateOf,
  DAY_MS,
  dayOf,
  MONDAY_TO_FRIDAY,
  nearestWorkingDay,
  type Day,
  type WorkingDays,
} from "../../../calendars/model/days";
import { remembered } from "../remembered";
import { cronOn, splitCron } from "./cron-pattern";
import type { KeptDays, NextOccurrence, Timing } from "./timing";

// A cron names days, and the same times on each. A calendar moves or drops whole days, and leaves the times to croner.
// So a moved run keeps its wall-clock time across a change of the clocks, and two days moved onto one run once.

/** Every date falls on every weekday within this, so a schedule with no working day in it has none. */
const LONGEST_SEARCH_DAYS = 41 * 366;

export const dayAt = (at: Date, timezone: string): Day => dayOf(wallClock(at, timezone).date);

/** Null if every day is a working day. A schedule that moves its runs and names no calendar avoids weekends. */
function workingDaysFor({ calendar, onHoliday = "skip" }: Timing): WorkingDays | null {
  return calendar ?? (onHoliday === "skip" ? null : MONDAY_TO_FRIDAY);
}

/** Whether a schedule may run on other days than its cron names. */
export const altersDays = (timing: Timing): boolean => Boolean(workingDaysFor(timing) ?? timing.keptDays);

/** The day on which the runs of this day happen, or null if they are skipped. */
function runDayOf(timing: Timing, day: Day): Day | null {
  const kept = timing.keptDays?.[dateOf(day)];
  if (kept) return dayOf(kept);
  const working = workingDaysFor(timing);
  if (!working || working.has(day)) return day;
  const { onHoliday = "skip" } = timing;
  return onHoliday === "skip" ? null : nearestWorkingDay(working, day, onHoliday === "after" ? 1 : -1);
}

/** The days from the working day before this one to the working day after it. No run crosses either. */
function daysAround(timing: Timing, day: Day): Day[] {
  const working = workingDaysFor(timing);
  const first = working ? nearestWorkingDay(working, day - 1, -1) : day;
  const last = working ? nearestWorkingDay(working, day + 1, 1) : day;
  return Array.from({ length: last - first + 1 }, (_, index) => first + index);
}

/** Those, and the days that are kept elsewhere. */
function mayRunOn(timing: Timing, day: Day): Day[] {
  return [...daysAround(timing, day), ...Object.keys(timing.keptDays ?? {}).map(dayOf)];
}

let latestDays: { fields: string; pattern: Cron } | undefined;

// Thousands of schedules differ only in their time and zone, so they share these answers.
const firstNamedDay = remembered((key): Day | null => {
  const [from = "", fields = ""] = key.split("\n");
  if (latestDays?.fields !== fields)
    latestDays = { fields, pattern: cronOn(`0 0 ${fields}`, { utcOffset: 0 }) };
  const at = latestDays.pattern.nextRun(new Date(Number(from) * DAY_MS - 1));
  return at && at.getTime() / DAY_MS;
});

/** The first day from this one on that the cron names. */
const namedFrom = ({ cron }: Timing, from: Day): Day | null =>
  firstNamedDay(`${from}\n${splitCron(cron).days}`);

/** The days that the cron names, and whose runs happen on this day. */
function sourcesOf(timing: Timing, day: Day): Day[] {
  return mayRunOn(timing, day).filter(
    (each) => runDayOf(timing, each) === day && namedFrom(timing, each) === each,
  );
}

/** The first day from this one on which it runs, leaving its start and end aside. */
export function nextRunDay(timing: Timing, from: Day): Day | null {
  const kept = Object.entries(timing.keptDays ?? {}).flatMap(([date, runs]) =>
    dayOf(runs) >= from && namedFrom(timing, dayOf(date)) === dayOf(date) ? dayOf(runs) : [],
  );
  const firstKept = kept.length > 0 ? Math.min(...kept) : null;
  const [earliest = from] = timing.onHoliday === "after" ? daysAround(timing, from) : [];
  let day = namedFrom(timing, earliest);
  for (; day !== null && day < from + LONGEST_SEARCH_DAYS; day = namedFrom(timing, day + 1)) {
    const runs = timing.keptDays?.[dateOf(day)] ? null : runDayOf(timing, day);
    if (runs !== null && runs >= from) return Math.min(runs, firstKept ?? runs);
  }
  return firstKept;
}

/** The instants of one day at which the clocks of a zone show these times, which are a cron's first three fields. */
export function timesOn(day: Day, times: string, timezone: string): NextOccurrence {
  const date = new Date(day * DAY_MS);
  const pattern = cronOn(`${times} ${date.getUTCDate()} ${date.getUTCMonth() + 1} *`, { timezone });
  return (after) => {
    const at = pattern.nextRun(new Date(Math.max(after.getTime(), (day - 1) * DAY_MS)));
    return at && at.getTime() < (day + 3) * DAY_MS ? at : null;
  };
}

const EVER = new Date(-8.64e15);

/** When the clocks of a zone first show a time on a day, or jump over it. */
export function instantOn(day: Day, time: string, timezone: string): Date {
  const times = time.split(":").map(Number).reverse().join(" ");
  return timesOn(day, times, timezone)(EVER) ?? new Date(day * DAY_MS);
}

/** The occurrences of a schedule that `altersDays`. */
export function onRunDays(timing: Timing): NextOccurrence {
  const { times } = splitCron(timing.cron);
  let latest: { day: Day; next: NextOccurrence } | undefined;
  return (after) => {
    let day = nextRunDay(timing, dayAt(after, timing.timezone));
    for (; day !== null; day = nextRunDay(timing, day + 1)) {
      if (latest?.day !== day) latest = { day, next: timesOn(day, times, timing.timezone) };
      const at = latest.next(after);
      if (at) return at;
    }
    return null;
  };
}

/** The time that the cron gave an occurrence, if a day off has moved it. Of several that became one, the nearest. */
export function findMovedFrom(timing: Timing, at: Date): Date | null {
  const { date, time } = wallClock(at, timing.timezone);
  const day = dayOf(date);
  const [source = day] = sourcesOf(timing, day).sort((a, b) => Math.abs(a - day) - Math.abs(b - day));
  return source === day ? null : instantOn(source, time, timing.timezone);
}

/**
 * The `keptDays` of a schedule that changes at `now`. A new calendar could move a run that has happened into the future,
 * or one that has not into the past. Such a run stays where it was, so it is neither doubled nor lost.
 */
export function keepDays(before: Timing, after: Timing, now: Date): KeptDays | null {
  const changed = { ...after, keptDays: null };
  if (!altersDays(before) && !altersDays(changed)) return null;
  const today = dayAt(now, after.timezone);
  const { times } = splitCron(after.cron);
  const hasBegun = (day: Day): boolean =>
    day === today ? (timesOn(day, times, after.timezone)(EVER) ?? now) <= now : day < today;
  const isOver = (day: Day): boolean =>
    day === today ? !timesOn(day, times, after.timezone)(now) : day < today;
  const runsAnyway = (day: Day): boolean =>
    sourcesOf(before, day).some((source) => runDayOf(changed, source) === day);

  const kept: KeptDays = {};
  for (const day of new Set([...mayRunOn(before, today), ...mayRunOn(changed, today)])) {
    const [was, becomes] = [runDayOf(before, day), runDayOf(changed, day)];
    if (was === null || becomes === null || was === becomes) continue;
    if (namedFrom(before, day) !== day || namedFrom(changed, day) !== day) continue;
    const crosses = (hasBegun(was) || hasBegun(becomes)) && !(isOver(was) && isOver(becomes));
    if (crosses && !runsAnyway(becomes)) kept[dateOf(day)] = dateOf(was);
  }
  return Object.keys(kept).length > 0 ? kept : null;
}
