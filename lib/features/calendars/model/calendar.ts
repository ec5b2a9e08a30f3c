import * as z from "zod";
import { oneOf, timeSchema } from "../../../model/api/common";
import { expectedSchema } from "../../../model/api/expected";
import { nameSchema, strictObject, textSchema } from "../../../model/validate";
import { changeRequestShape } from "./change";
import { USUAL_WEEKEND, WEEKDAYS } from "./days";

export const MOST_HOLIDAYS = 5000;
export const HOLIDAY_NAME_LENGTH = 200;

const holidaySchema = z.object({ date: z.string(), name: z.string() });
export type Holiday = z.infer<typeof holidaySchema>;

const DATE_HINT = 'expected a date that exists, such as "2027-05-03"';
export const holidayDateSchema = z.iso.date(DATE_HINT);

const givenHolidaySchema = z.union(
  [
    holidayDateSchema,
    strictObject({
      /** The day, such as `2027-05-03`. */
      date: holidayDateSchema,
      /** What the holiday is called. */
      name: textSchema.max(HOLIDAY_NAME_LENGTH).default(""),
    }),
  ],
  { error: `${DATE_HINT}, or { date, name }` },
);

/** In order, with one for each date. That has the first name that it was given. */
export function sortHolidays(given: readonly (Holiday | string)[]): Holiday[] {
  const names = new Map<string, string>();
  for (const each of given) {
    const { date, name } = typeof each === "string" ? { date: each, name: "" } : each;
    names.set(date, names.get(date) || name);
  }
  return [...names].map(([date, name]) => ({ date, name })).sort((a, b) => (a.date < b.date ? -1 : 1));
}

const holidaysSchema = z
  .array(givenHolidaySchema)
  .max(MOST_HOLIDAYS, `has more than the limit of ${MOST_HOLIDAYS} days`)
  .transform(sortHolidays);

const weekendSchema = z
  .array(oneOf(WEEKDAYS))
  .transform((given) => [...WEEKDAYS.slice(1), WEEKDAYS[0]].filter((weekday) => given.includes(weekday)))
  .refine((weekend) => weekend.length < 7, "leaves no working day");

/** POST /calendars, and one of the config's `calendars`. */
export const calendarInputSchema = strictObject({
  /** The name by which schedules refer to it. */
  name: nameSchema,
  /** The days off in every week. It may be empty. */
  weekend: weekendSchema.default(USUAL_WEEKEND),
  /** Up to 5,000 days off, each a date such as `"2027-05-03"`, or `{ date, name }`. */
  holidays: holidaysSchema.default([]),
});
export type CalendarInput = z.output<typeof calendarInputSchema>;

/** PATCH /calendars/:name */
export const calendarEditSchema = strictObject({
  /** The days off in every week. It may be empty. */
  weekend: weekendSchema.optional(),
  /** Replaces the whole list of holidays. */
  holidays: holidaysSchema.optional(),
  /** The values that you read. If a field that you set has changed since, the reply is 409. */
  expected: expectedSchema(["weekend", "holidays"]),
  ...changeRequestShape,
});
export type CalendarEdit = z.output<typeof calendarEditSchema>;

export const listedCalendarSchema = z.object({
  name: z.string(),
  weekend: z.array(z.enum(WEEKDAYS)),
  holidayCount: z.number(),
  nextHoliday: holidaySchema.nullable(),
  /** The end of the last year that has a holiday. After it only the weekend is off. */
  knownUntil: z.string().nullable(),
  /** That is past, or within 60 days. */
  runningOut: z.boolean(),
  /** One that is `dropped` came from a config, and no live node has it. It works as before, and can be edited. */
  source: z.enum(["console", "config", "dropped"]),
  /** How many use it. */
  subscriptions: z.number(),
  sharedSchedules: z.number(),
  updatedAt: timeSchema,
  updatedBy: z.string(),
});
export type ListedCalendar = z.infer<typeof listedCalendarSchema>;

export const calendarSchema = listedCalendarSchema.extend({ holidays: z.array(holidaySchema) });
export type Calendar = z.infer<typeof calendarSchema>;

export const MOST_ICS_BYTES = 4 * 2 ** 20;

/** POST /calendars/read-ics */
export const icsReadingSchema = z.object({
  holidays: z.array(holidaySchema),
  /** What was left out or cut off, in sentences. */
  notes: z.array(z.string()),
});
export type IcsReading = z.infer<typeof icsReadingSchema>;
