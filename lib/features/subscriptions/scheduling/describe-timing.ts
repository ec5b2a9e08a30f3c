import { wallClock } from "../../../model/text/wall-clock";
import { isInstant } from "../model/cron/bounds";
import { splitCron } from "../model/cron/cron-pattern";
import { describeCron } from "./describe-schedule";
import type { StoredTiming } from "./read-timing";

type Described = Pick<StoredTiming, "cron" | "timezone" | "calendar" | "onHoliday"> & Partial<StoredTiming>;

/** The days of a cron, which with this `onHoliday` have a name of their own. */
const NAMED_DAYS: Record<string, string> = {
  "L * * before": "the last working day of the month",
  "1 * * after": "the first working day of the month",
};

function describeDays({ cron, calendar, onHoliday }: Described): string {
  const where = calendar === null ? "" : ` (calendar ${calendar})`;
  if (onHoliday === "skip") return `${describeCron(cron)}${where && `, on working days${where}`}`;
  const { times, days } = splitCron(cron);
  const named = NAMED_DAYS[`${days.toUpperCase()} ${onHoliday}`];
  if (named) return `${describeCron(`${times} * * *`)}, on ${named}${where}`;
  return `${describeCron(cron)}, or the working day ${onHoliday} if that is a day off${where}`;
}

/** "At 09:00, on the last working day of the month (calendar uk), until 2027-12-31". */
export function describeTiming(timing: Described): string {
  const { startAt, endAt, timezone } = timing;
  const shown = (bound: string): string => {
    const clock = isInstant(bound) && wallClock(new Date(bound), timezone);
    return (clock ? `${clock.date} ${clock.time}` : bound.replace("T", " ")).replace(/:00$/, "");
  };
  try {
    const dates = [startAt && `from ${shown(startAt)}`, endAt && `until ${shown(endAt)}`]
      .filter(Boolean)
      .join(" ");
    return dates ? `${describeDays(timing)}, ${dates}` : describeDays(timing);
  } catch {
    // The scheduler reports one that cannot be read.
    return timing.cron;
  }
}
