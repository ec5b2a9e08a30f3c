import * as z from "zod";
import { DESTINATION_TYPES, shownDestinationSchema } from "../../../destinations/model";
import {
  booleanParam,
  changeSchema,
  listParam,
  numberParam,
  oneOf,
  pageShape,
  searchParam,
  timeSchema,
} from "../../../model/api/common";
import { planShape } from "../../../model/api/plan";
import { CATCH_UPS, DELIVERY_STATES, ON_HOLIDAYS } from "../../../model/delivery-states";
import { FORMATS } from "../../../model/rows";
import { idSchema, instantSchema, nameSchema, strictObject } from "../../../model/validate";
import { boundSchema } from "./cron/bounds";
import { cronSchema, timezoneSchema } from "./cron/cron";

/** GET /subscriptions/counts and /subscriptions/export */
export const subscriptionFilterSchema = strictObject({
  /** Text within the name, the task or the destination, in any case. */
  q: searchParam.optional(),
  /** Only the one with exactly this name. */
  name: nameSchema.optional(),
  /** Only those of this task. */
  task: nameSchema.optional(),
  /** Only those that use this report, as their task or for their `forEach`. */
  report: nameSchema.optional(),
  /** Only those with this kind of destination. `none` finds the config's schedules. */
  type: oneOf([...DESTINATION_TYPES, "none"]).optional(),
  /** Only those that use this calendar. */
  calendar: nameSchema.optional(),
  /** Only those that use this shared schedule. */
  schedule: nameSchema.optional(),
  /** Only those that are paused, on their own or with their shared schedule. With false, only the others. */
  paused: booleanParam.optional(),
  /** Only those of this analyst. */
  analyst: nameSchema.optional(),
  /** Only those that belong to no analyst. With false, only those that belong to one. */
  unowned: booleanParam.optional(),
  /** Only those with these ids. */
  ids: listParam(idSchema).optional(),
});
export type SubscriptionFilter = z.output<typeof subscriptionFilterSchema>;

/** GET /subscriptions. The order `next` is by `nextRunAt`, and those with none come last. */
export const subscriptionListQuerySchema = strictObject({
  ...subscriptionFilterSchema.shape,
  ...pageShape,
  /** By name, or by the next run with the paused ones last. */
  order: oneOf(["name", "next"]).default("name"),
});
export type SubscriptionListQuery = z.output<typeof subscriptionListQuerySchema>;

export const subscriptionSchema = z.object({
  id: z.string(),
  name: z.string(),
  cron: z.string(),
  timezone: z.string(),
  /** The schedule in words. */
  description: z.string(),
  task: z.string(),
  /** A list leaves out params past 4 KiB. */
  params: z.unknown().optional(),
  /** Null for one of the config's schedules. */
  destination: shownDestinationSchema.nullable(),
  /** Whether its webhook is signed. */
  hasSecret: z.boolean(),
  /** The environment variable that the secret comes from, if it is not stored. */
  secretEnv: z.string().nullable(),
  /** Null if it is still the one that it was created with. */
  secretChangedAt: timeSchema.nullable(),
  /** Whose it is. Null if it belongs to nobody, and so only to operators. */
  analyst: z.string().nullable(),
  /** Whether it is one of the config's schedules. */
  declared: z.boolean(),
  /** One of the config's schedules that no live node has. It does not run, and can be deleted. */
  dropped: z.boolean(),
  catchUp: z.enum(CATCH_UPS),
  skipOverlap: z.boolean(),
  /** In milliseconds. */
  spread: z.number(),
  /** In milliseconds. */
  deadline: z.number(),
  format: z.enum(FORMATS),
  skipEmpty: z.boolean(),
  forEach: z
    .object({ task: z.string(), params: z.unknown().optional(), sameReport: z.boolean().optional() })
    .nullable(),
  calendar: z.string().nullable(),
  onHoliday: z.enum(ON_HOLIDAYS),
  /** An instant, or a date in its zone. */
  startAt: z.string().nullable(),
  endAt: z.string().nullable(),
  /** It has no run left before its `endAt`. */
  ended: z.boolean(),
  schedule: z.string().nullable(),
  owner: z.string().nullable(),
  /** Whether it is paused on its own. */
  paused: z.boolean(),
  /** Whether its shared schedule is paused. */
  pausedWithSchedule: z.boolean(),
  /** Who paused it or its shared schedule, and when. */
  pause: changeSchema.nullable(),
  /** When its next occurrence is due, before any spread. */
  nextDueAt: timeSchema.nullable(),
  /** When it next starts, spread included. That may be an occurrence which is due already, and waits for its place. */
  nextRunAt: timeSchema.nullable(),
  /** Why it has stopped by itself. Saving it starts it again. */
  problem: z.string().nullable(),
  /** Its latest occurrences, oldest first. One with `rows` has that many deliveries, and stands for the worst of them. */
  recent: z.array(
    z.object({
      id: z.string(),
      dueAt: timeSchema,
      state: z.enum(DELIVERY_STATES),
      rows: z.number().optional(),
    }),
  ),
  createdAt: timeSchema,
  updatedAt: timeSchema,
});
export type Subscription = z.infer<typeof subscriptionSchema>;

/** What a change did to the deliveries that were under way. */
export const steeredSchema = z.object({
  /** Those that were waiting to start or to retry, and that a pause has ended as missed. */
  stoppedDeliveries: z.number(),
  /** Those that a resume has taken up again, since they are still in time. */
  resumedDeliveries: z.number(),
  /** Those that the pause had stopped, and that a resume leaves missed. */
  missedDeliveries: z.number(),
});
export type Steered = z.infer<typeof steeredSchema>;
export const NONE_STEERED: Steered = { stoppedDeliveries: 0, resumedDeliveries: 0, missedDeliveries: 0 };

/** The reply to a change, a pause and a resume. */
export const changedSubscriptionSchema = subscriptionSchema.extend(steeredSchema.shape);
export type ChangedSubscription = z.infer<typeof changedSubscriptionSchema>;

export const subscriptionCountsSchema = z.object({ total: z.number(), paused: z.number() });
export type SubscriptionCounts = z.infer<typeof subscriptionCountsSchema>;

/** POST /subscriptions/:id/backfill. `from` is inclusive and `to` exclusive. */
export const backfillRequestSchema = strictObject({
  /** The start of the range. A dry run without it suggests one. */
  from: instantSchema.optional(),
  /** The end of the range. */
  to: instantSchema,
  /** Also sends those that may have been delivered already, which the reply counts as `moved` and `expired`. */
  resend: z.boolean().optional(),
  /** Sends nothing, and replies with the counts and a `plan`. */
  dryRun: z.boolean().optional(),
  ...planShape,
});
export type BackfillRequest = z.output<typeof backfillRequestSchema>;

export const backfillSchema = z.object({
  from: timeSchema,
  /** Occurrences in the range. */
  total: z.number(),
  /** Those that never ran. They run one after another, the oldest first. */
  created: z.number(),
  /** Those that had failed, or been missed or skipped. */
  rerun: z.number(),
  /** Those that are delivered or under way, and are left alone. */
  kept: z.number(),
  /** Those that ran at the time that the schedule had then, or under a deleted subscription of this name. */
  moved: z.number(),
  /** Those from a time whose records have expired. */
  expired: z.number(),
  /** Of the last two kinds, those that `resend` sends. */
  resent: z.number(),
  /** Those that would have been sent, but were not in the plan. */
  later: z.number(),
  /** A dry run gives it. */
  ...planShape,
});
export type Backfill = z.infer<typeof backfillSchema>;

/** GET /schedules/preview */
export const previewQuerySchema = strictObject({
  /** A shared schedule, in place of `cron`, `timezone`, `calendar` and `onHoliday`. */
  schedule: nameSchema.optional(),
  /** Five fields, or six with seconds first. */
  cron: cronSchema.optional(),
  /**
   * An IANA time zone.
   * @default `UTC`
   */
  timezone: timezoneSchema.optional(),
  /** The calendar that gives its days off. */
  calendar: nameSchema.optional(),
  /**
   * A run on a day off is skipped, or moves to the nearest working day `before` or `after`.
   * @default `skip`
   */
  onHoliday: oneOf(ON_HOLIDAYS).optional(),
  /** No run happens before this time or date. */
  startAt: boundSchema.optional(),
  /** No run happens after this time or date. */
  endAt: boundSchema.optional(),
  /** With `spread`, `next` has the times at which a subscription of this name would start. */
  name: nameSchema.optional(),
  /** The subscription's spread, in milliseconds. */
  spread: numberParam(0, 86_400_000).default(0),
  /**
   * Lists the runs after this time.
   * @default now
   */
  after: instantSchema.optional(),
  /** How many runs to list. */
  count: numberParam(1, 1000).default(5),
});

export type PreviewQuery = z.output<typeof previewQuerySchema>;

export const previewSchema = z.object({
  description: z.string(),
  next: z.array(timeSchema),
  /** Those of `next` that a day off has moved, each with the time that the cron gave. */
  moved: z.array(z.object({ at: timeSchema, from: timeSchema })).optional(),
  /** Set if its calendar's holidays run out before these runs do, or its shared schedule is paused. */
  warning: z.string().optional(),
});
export type Preview = z.infer<typeof previewSchema>;

/** GET /schedules/forecast: the runs of the coming seven days. */
export const forecastSchema = z.object({
  total: z.number(),
  /** Each hour, with the runs of its busiest minute. */
  hours: z.array(z.object({ at: timeSchema, total: z.number(), peak: z.number(), peakAt: timeSchema })),
  /** The busiest minutes, the busiest first. */
  peaks: z.array(z.object({ at: timeSchema, count: z.number() })),
});
export type Forecast = z.infer<typeof forecastSchema>;
