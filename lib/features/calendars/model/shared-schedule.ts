import * as z from "zod";
import { changeSchema, oneOf, timeSchema } from "../../../model/api/common";
import { expectedSchema } from "../../../model/api/expected";
import { ON_HOLIDAYS } from "../../../model/delivery-states";
import { nameSchema, strictObject } from "../../../model/validate";
import { cronSchema, timezoneSchema } from "../../subscriptions/model/cron/cron";
import { changeRequestShape } from "./change";

/** What a shared schedule decides for its subscriptions. */
export const SHARED_KEYS = ["cron", "timezone", "calendar", "onHoliday"] as const;

/** POST /shared-schedules */
export const sharedScheduleInputSchema = strictObject({
  name: nameSchema,
  cron: cronSchema,
  timezone: timezoneSchema.default("UTC"),
  calendar: nameSchema.nullable().default(null),
  onHoliday: oneOf(ON_HOLIDAYS).default("skip"),
});
export type SharedScheduleInput = z.output<typeof sharedScheduleInputSchema>;
export type SharedTiming = Omit<SharedScheduleInput, "name">;

/** PATCH /shared-schedules/:name */
export const sharedScheduleEditSchema = strictObject({
  cron: cronSchema.optional(),
  timezone: timezoneSchema.optional(),
  calendar: nameSchema.nullish(),
  onHoliday: oneOf(ON_HOLIDAYS).optional(),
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
