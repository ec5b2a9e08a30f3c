import * as z from "zod";
import { addressSchema } from "../../../destinations/email/model/email";
import { destinationSchema } from "../../../destinations/model";
import { oneOf } from "../../../model/api/common";
import { CATCH_UPS, ON_HOLIDAYS } from "../../../model/delivery-states";
import type { AnyTask } from "../../../model/jobs/task";
import { FORMATS } from "../../../model/rows";
import { durationMs, nameSchema, strictObject } from "../../../model/validate";
import { boundSchema } from "./cron/bounds";
import { cronTextSchema, timezoneTextSchema } from "./cron/cron";

export const forEachSchema = strictObject({
  task: nameSchema,
  params: z.unknown().optional(),
  /** Every row is meant to get the same report, so its task need take none of the columns. */
  sameReport: z.boolean({ error: "expected true or false" }).optional(),
});
export type ForEach = z.output<typeof forEachSchema>;

/** What is left out keeps its stored value, or in a new subscription takes its default. */
export const subscriptionInputSchema = strictObject({
  name: nameSchema,
  /** A new subscription needs this or `schedule`. One that is given a cron of its own leaves its shared schedule. */
  cron: cronTextSchema.optional(),
  timezone: timezoneTextSchema.optional(),
  task: nameSchema,
  /** The task's payload. */
  params: z.unknown().optional(),
  destination: destinationSchema,
  catchUp: z.enum(CATCH_UPS, { error: 'expected "latest", "all" or "none"' }).optional(),
  /** Records an occurrence as skipped while the one before it is unfinished, and is not waiting to resend. */
  skipOverlap: z.boolean({ error: "expected true or false" }).optional(),
  /** Starts each run up to this much after its due time, always by the same amount for one name. */
  spread: durationMs(0, "1d").optional(),
  /** How long after its start an undelivered occurrence counts as late. */
  deadline: durationMs("1s", "30d").optional(),
  paused: z.boolean({ error: "expected true or false" }).optional(),
  /** For a report that gives rows. */
  format: oneOf(FORMATS).optional(),
  /** No rows, or no report, is a skipped delivery. */
  skipEmpty: z.boolean({ error: "expected true or false" }).optional(),
  /** Each row of this report makes one delivery. */
  forEach: forEachSchema.nullish(),
  /** Its days off. With none, `before` and `after` avoid Saturday and Sunday. */
  calendar: nameSchema.nullish(),
  onHoliday: oneOf(ON_HOLIDAYS).optional(),
  /** An instant, or a date in its zone. The end date is included. */
  startAt: boundSchema.nullish(),
  endAt: boundSchema.nullish(),
  /** A shared schedule, in place of `cron` and `timezone`. */
  schedule: nameSchema.nullish(),
  /** An address, which is told of failed and missed deliveries. */
  owner: addressSchema.nullish(),
});
export type SubscriptionInput = z.input<typeof subscriptionInputSchema>;
/** A task that is given whole brings its own schema for the params. */
export type UpsertInput = Omit<SubscriptionInput, "task"> & { task: AnyTask | string };

export const subscriptionPatchSchema = subscriptionInputSchema.partial();
export type SubscriptionPatch = z.output<typeof subscriptionPatchSchema>;

export const SUBSCRIPTION_DEFAULTS = {
  timezone: "UTC",
  params: {},
  catchUp: "latest",
  skipOverlap: false,
  spread: 0,
  deadline: 15 * 60_000,
  paused: false,
  format: "csv",
  skipEmpty: true,
  forEach: null,
  calendar: null,
  onHoliday: "skip",
  startAt: null,
  endAt: null,
  schedule: null,
  owner: null,
} as const;

/** An occurrence that a node comes to later than this is overdue, and `catchUp` decides its fate. */
export const GRACE_MS = 60_000;
