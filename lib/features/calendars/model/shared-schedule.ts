import * as z from "zod";
import { changeSchema, oneOf, timeSchema } from "../../../model/api/common";
import { expectedSchema } from "../../../model/api/expected";
import { ON_HOLIDAYS } from "../../../model/delivery-states";
import { nameSchema, strictObject } from "../../../model/validate";
import { cronSchema, timezoneSchema } from "../../subscriptions/model/cron/cron";
import { changeRequestShape } from "./change";

/** What a shared schedule may decide for its subscriptions. */
export const SHARED_KEYS = ["cron", "timezone", "calendar", "onHoliday"] as const;

/** POST /shared-schedules */
export const sharedScheduleInputSchema = strictObject({
  /** The name by which subscriptions refer to it. */
  name: nameSchema,
  /** When it runs: five fields, or six with seconds first. */
  cron: cronSchema,
  /** The IANA time zone of its clocks and dates. */
  timezone: timezoneSchema.default("UTC"),
  /** The calendar that gives its days off. */
  calendar: nameSchema.nullable().default(null),
  /** A run on a day off is skipped, or moves to the nearest working day `before` or `after`. */
  onHoliday: oneOf(ON_HOLIDAYS).default("skip"),
});
export type SharedScheduleInput = z.output<typeof sharedScheduleInputSchema>;
export type SharedTiming = Omit<SharedScheduleInput, "name">;

/** One that has none leaves `calendar` and `onHoliday` to each of its subscriptions. */
export function hasDaysOff({ calendar, onHoliday }: Pick<SharedTiming, "calendar" | "onHoliday">): boolean {
  return calendar !== null || onHoliday !== "skip";
}

/** What a shared schedule does decide. */
export type DecidedTiming = Pick<SharedTiming, "cron" | "timezone"> & Partial<SharedTiming>;

export function decidedBy({ cron, timezone, calendar, onHoliday }: SharedTiming): DecidedTiming {
  return { cron, timezone, ...(hasDaysOff({ calendar, onHoliday }) && { calendar, onHoliday }) };
}

/** PATCH /shared-schedules/:name */
export const sharedScheduleEditSchema = strictObject({
  /** When it runs: five fields, or six with seconds first. */
  cron: cronSchema.optional(),
  /** The IANA time zone of its clocks and dates. */
  timezone: timezoneSchema.optional(),
  /** The calendar that gives its days off. Null removes it. */
  calendar: nameSchema.nullish(),
  /** A run on a day off is skipped, or moves to the nearest working day `before` or `after`. */
  onHoliday: oneOf(ON_HOLIDAYS).optional(),
  /** The values that you read. If a field that you set has changed since, the reply is 409. */
  expected: expectedSchema(SHARED_KEYS),
  ...changeRequestShape,
});
export type SharedScheduleEdit = z.output<typeof sharedScheduleEditSchema>;

export const sharedScheduleSchema = z.object({
  name: z.string(),
  cron: z.string(),
  timezone: z.string(),
  calendar: z.string().nullable(),
  onHoliday: z.enum(ON_HOLIDAYS),
  /** The schedule in words. */
  description: z.string(),
  pause: changeSchema.nullable(),
  nextDueAt: timeSchema.nullable(),
  /** How many follow it. */
  subscriptions: z.number(),
  updatedAt: timeSchema,
  updatedBy: z.string(),
});
export type SharedSchedule = z.infer<typeof sharedScheduleSchema>;
