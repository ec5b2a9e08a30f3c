import ICAL from "ical.js";
import { wallClock } from "../../../model/text/wall-clock";
import { DAY_MS, type Day } from "../model/days";

type Time = InstanceType<typeof ICAL.Time>;
type Event = InstanceType<typeof ICAL.Event>;

const MINUTE_IN_DAYS = 1 / 1440;

/** What the clocks show, in days since 1970. A time in UTC is read in the file's own zone, if it names one. */
function shownAt(time: Time, timezone: string | undefined): number {
  const { year, month, day, hour, minute } = time;
  const own = Date.UTC(year, month - 1, day, hour, minute);
  if (time.isDate || time.zone !== ICAL.Timezone.utcTimezone || !timezone) return own / DAY_MS;
  const shown = wallClock(new Date(own), timezone);
  return Date.parse(`${shown.date}T${shown.time}Z`) / DAY_MS;
}

/** The days that one occurrence fills from start to end, as the first and the one after the last. There may be none. */
export function wholeDays(event: Event, start: Time, end: Time, timezone: string | undefined): [Day, Day] {
  const [from, to] = [shownAt(start, timezone), shownAt(end, timezone)];
  // Outlook writes an all-day event as times, which in UTC lie hours from midnight.
  const flag = event.component.getFirstPropertyValue("x-microsoft-cdo-alldayevent");
  if (start.isDate || String(flag).toUpperCase() === "TRUE") {
    // Some feeds end a one-day event on its own date.
    return [Math.round(from), Math.max(Math.round(to), Math.round(from) + 1)];
  }
  // Others end it at 23:59.
  return [Math.ceil(from), Math.floor(to + 1.5 * MINUTE_IN_DAYS)];
}

/** Why an event is no day off, whatever its times. */
export function whyLeftOut({ component, description }: Event): "cancelled" | "observance" | undefined {
  if (String(component.getFirstPropertyValue("status")).toUpperCase() === "CANCELLED") return "cancelled";
  // Google's holiday feeds also hold Valentine's Day and the like.
  return /^Observance\b/.test(description ?? "") ? "observance" : undefined;
}

/** ical.js repeats 29 February as 1 March in the years that lack it. */
export function isFalseLeapDay(event: Event, at: Time): boolean {
  const { month, day } = event.startDate;
  const isYearly = event.getRecurrenceTypes().YEARLY === true;
  return isYearly && month === 2 && day === 29 && at.month === 3 && at.day === 1;
}
