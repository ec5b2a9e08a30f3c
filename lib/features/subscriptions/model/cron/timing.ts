import type { OnHoliday } from "../../../../model/delivery-states";
import type { WorkingDays } from "../../../calendars/model/days";

/** For a date that the cron names, the date on which it runs whatever the calendar says. See `keepDays`. */
export type KeptDays = Record<string, string>;

/** All that decides when something runs. */
export interface Timing {
  cron: string;
  timezone: string;
  calendar?: WorkingDays | null;
  onHoliday?: OnHoliday;
  /** An instant, or a date in the zone. Both are included. */
  startAt?: string | null;
  endAt?: string | null;
  keptDays?: KeptDays | null;
}

/** The first occurrence after a time, or null if there is none. */
export type NextOccurrence = (after: Date) => Date | null;
