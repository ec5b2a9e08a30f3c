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
  /** What lists the rows: a SQL report, or a task that returns an array of objects. */
  task: nameSchema,
  /** The list's own params. */
  params: z.unknown().optional(),
  /** Set it if everyone is meant to get the same report. Without it, the report must use the row. */
  sameReport: z.boolean({ error: "expected true or false" }).optional(),
});
export type ForEach = z.output<typeof forEachSchema>;

/** What is left out keeps its stored value, or in a new subscription takes its default. */
export const subscriptionInputSchema = strictObject({
  /** Identifies the subscription, and must be unique. */
  name: nameSchema,
  /**
   * When it runs: five fields, or six with seconds first. A new subscription needs this or `schedule`. Setting it
   * takes a subscription off its shared schedule.
   */
  cron: cronTextSchema.optional(),
  /**
   * The IANA time zone of its clocks and dates. The host's zone has no effect.
   * @default `UTC`
   */
  timezone: timezoneTextSchema.optional(),
  /** The task or SQL report that makes the report. */
  task: nameSchema,
  /** The task's payload, or the report's parameters. */
  params: z.unknown().optional(),
  /** Where the report goes. With `forEach`, leave out its `to`, `url` or `path` if the list has a column `to`. */
  destination: destinationSchema,
  /**
   * Which occurrences run when they are over a minute overdue: the `latest`, `all` one after another, or `none`. The
   * rest are recorded as missed.
   * @default `latest`
   */
  catchUp: z.enum(CATCH_UPS, { error: 'expected "latest", "all" or "none"' }).optional(),
  /**
   * Skips an occurrence while an earlier one is pending, unless that one only waits to resend.
   * @default `false`
   */
  skipOverlap: z.boolean({ error: "expected true or false" }).optional(),
  /**
   * Starts each run up to this much after its due time, by an amount that the name fixes. `nextRunAt` includes it.
   * @default `0s`
   */
  spread: durationMs(0, "1d").optional(),
  /**
   * How long after its start an undelivered occurrence counts as late.
   * @default `15m`
   */
  deadline: durationMs("1s", "30d").optional(),
  /**
   * While it is paused, it sends nothing by itself.
   * @default `false`
   */
  paused: z.boolean({ error: "expected true or false" }).optional(),
  /**
   * The kind of file, for a report that gives rows.
   * @default `csv`
   */
  format: oneOf(FORMATS).optional(),
  /**
   * Skips the delivery if there are no rows, or no report.
   * @default `true`
   */
  skipEmpty: z.boolean({ error: "expected true or false" }).optional(),
  /** Makes the subscription data-driven: each row of a list gets a delivery of its own. */
  forEach: forEachSchema.nullish(),
  /** The calendar that gives its days off. With none, `before` and `after` avoid Saturday and Sunday. */
  calendar: nameSchema.nullish(),
  /**
   * A run on a day off is skipped, or moves to the nearest working day `before` or `after`.
   * @default `skip`
   */
  onHoliday: oneOf(ON_HOLIDAYS).optional(),
  /** No run happens before this time, or this date in its zone. */
  startAt: boundSchema.nullish(),
  /** No run happens after this time, or this date in its zone. The date is included. */
  endAt: boundSchema.nullish(),
  /** A shared schedule, in place of `cron` and `timezone`. If it has days off, they replace `calendar` and `onHoliday`. */
  schedule: nameSchema.nullish(),
  /** The email address that is told of failed and missed deliveries. */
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
