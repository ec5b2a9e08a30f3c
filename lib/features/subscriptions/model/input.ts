import * as z from "zod";
import { destinationSchema } from "../../../destinations/model";
import { CATCH_UPS } from "../../../model/delivery-states";
import type { AnyTask } from "../../../model/jobs/task";
import { durationMs, nameSchema, strictObject } from "../../../model/validate";
import { cronTextSchema, timezoneTextSchema } from "./cron/cron";

/** What is left out keeps its stored value, or in a new subscription takes its default. */
export const subscriptionInputSchema = strictObject({
  name: nameSchema,
  cron: cronTextSchema,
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
} as const;

/** An occurrence that a node comes to later than this is overdue, and `catchUp` decides its fate. */
export const GRACE_MS = 60_000;
