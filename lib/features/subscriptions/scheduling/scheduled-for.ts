import type { Queryable } from "../../../../db/connection";
import { movedFrom, newScheduleFaults, nextOccurrence } from "../model/cron/cron";
import { readTiming, type StoredTiming } from "./read-timing";

/** For a trial of a run at `dueAt`: the time that the cron gave, if a day off has moved an occurrence there. */
export async function scheduledFor(
  sql: Queryable,
  settings: Omit<StoredTiming, "keptDays">,
  dueAt: Date,
): Promise<Date> {
  // A trial needs no schedule.
  if (settings.onHoliday === "skip" || Object.keys(newScheduleFaults(settings)).length > 0) return dueAt;
  const timing = await readTiming(sql, settings);
  const isOccurrence = nextOccurrence(timing, new Date(dueAt.getTime() - 1))?.getTime() === dueAt.getTime();
  return (isOccurrence && movedFrom(timing, dueAt)) || dueAt;
}
