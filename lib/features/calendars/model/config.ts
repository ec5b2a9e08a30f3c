import * as z from "zod";
import { checkList } from "../../../model/config/config";
import { calendarInputSchema, type CalendarInput } from "./calendar";
import { workingDaysOf, type WorkingDays } from "./days";

type Listed = { calendars: CalendarInput[]; tasks: { name: string }[] };

export const calendarsConfig = {
  keys: {
    /** Weekends and holidays, for schedules that run on working days. */
    calendars: z.array(calendarInputSchema).default([]),
  },
  check: (config: Listed, context: z.RefinementCtx): void => checkList(config, "calendars", context),
};

/** One of a config's calendars, with no need of the database. */
export function declaredCalendar(calendars: CalendarInput[], name: string | null): WorkingDays | null {
  const found = calendars.find((each) => each.name === name);
  return found ? workingDaysOf({ ...found, version: JSON.stringify(found) }) : null;
}
