import * as z from "zod";
import { refusalSchema } from "../../../destinations/model/declaration";
import {
  booleanParam,
  countSchema,
  listParam,
  oneOf,
  pageShape,
  searchParam,
  timeSchema,
} from "../../../model/api/common";
import { DELIVERY_ORIGINS, DELIVERY_STATES } from "../../../model/delivery-states";
import { idSchema, instantSchema, nameSchema, strictObject } from "../../../model/validate";
import { shownRowSchema } from "./for-each";

/** GET /deliveries/summary, and the filter of a bulk action. */
export const deliveryFilterSchema = strictObject({
  /** Only deliveries in any of these states. */
  state: listParam(oneOf(DELIVERY_STATES)).optional(),
  /** Only those of this subscription, by its id or name. */
  subscription: nameSchema.optional(),
  /** Only those with this cause. */
  cause: nameSchema.optional(),
  /** Only those whose subscription now sends here: a webhook's host with any port, `email` or `file`. */
  destination: nameSchema.optional(),
  /** Only those due at or after this time. */
  from: instantSchema.optional(),
  /** Only those due before this time. */
  to: instantSchema.optional(),
  /** Text within the name, the error, the row or where it was sent, in any case. */
  q: searchParam.optional(),
  /** Only those that are undelivered past their deadline. With false, only the others. */
  late: booleanParam.optional(),
  /** Only those that are pending after a send has failed. */
  retrying: booleanParam.optional(),
  /** Only those last rerun by the bulk action with this id. */
  bulk: idSchema.optional(),
  /** Only those with these ids. */
  ids: listParam(idSchema).optional(),
});
export type DeliveryFilter = z.output<typeof deliveryFilterSchema>;

/** GET /deliveries, the latest due first. */
export const deliveryListQuerySchema = strictObject({ ...deliveryFilterSchema.shape, ...pageShape });
export type DeliveryListQuery = z.output<typeof deliveryListQuerySchema>;

export const deliverySchema = z.object({
  id: z.string(),
  subscriptionId: z.string(),
  /** The subscription's name at the time. */
  name: z.string(),
  subscriptionDeleted: z.boolean(),
  /** Null if it never ran, or waits in a backlog. */
  jobId: z.string().nullable(),
  dueAt: timeSchema,
  /** The row of its subscription's `forEach` that it is for. */
  row: shownRowSchema.nullable(),
  /** Its job runs, or ran, the list of `forEach` and not the report. */
  listing: z.boolean(),
  /** What created it. */
  origin: z.enum(DELIVERY_ORIGINS),
  state: z.enum(DELIVERY_STATES),
  /** A pending delivery has a cause and an error while its send is being retried. */
  cause: z.string().nullable(),
  error: z.string().nullable(),
  /** Undelivered past `deadlineAt`. A skipped one is never late. */
  late: z.boolean(),
  /** When it counts as late, if it has not been delivered. */
  deadlineAt: timeSchema,
  /** Set while it waits to be sent again. */
  nextTryAt: timeSchema.nullable(),
  /** A fault after this ends it. Null unless it is being retried for a day. */
  retryUntil: timeSchema.nullable(),
  finishedAt: timeSchema.nullable(),
  /** Where it was sent. */
  sentTo: z.string().nullable(),
  /** The addresses that the mail server accepted. */
  accepted: z.array(z.string()),
  /** The addresses that the mail server refused, each with its reason. */
  refused: z.array(refusalSchema),
  /** How many times it has been rerun. */
  reruns: z.number(),
  /** GET /deliveries/:id/report has its bytes. */
  report: z.object({ filename: z.string(), contentType: z.string(), bytes: z.number() }).nullable(),
});
export type Delivery = z.infer<typeof deliverySchema>;

const causeGroupSchema = z.object({
  state: z.enum(DELIVERY_STATES),
  cause: z.string(),
  count: z.number(),
  subscriptions: z.number(),
  /** All of them have been deleted, so nothing can be rerun. */
  subscriptionsDeleted: z.boolean(),
  firstDueAt: timeSchema,
  lastDueAt: timeSchema,
  /** The error of one of them. */
  error: z.string().nullable(),
});
export type CauseGroup = z.infer<typeof causeGroupSchema>;

export const deliverySummarySchema = z.object({
  /** These counts heed every filter but `state` and `late`. */
  states: z.record(z.enum(DELIVERY_STATES), countSchema),
  late: countSchema,
  retrying: countSchema,
  /** Failed and missed first, then the largest. */
  causes: z.array(causeGroupSchema),
  /** Only the latest were grouped. */
  capped: z.boolean(),
});
export type DeliverySummary = z.infer<typeof deliverySummarySchema>;

const optionSchema = z.boolean({ error: "expected true or false" }).default(false);

/** POST /deliveries/:id/rerun */
export const rerunRequestSchema = strictObject({
  /** Runs the task again and sends to everyone, even if a report is stored. */
  render: optionSchema,
});

/** The reply to a rerun, and to POST /subscriptions/:id/run-now. */
export const startedDeliverySchema = z.object({ id: z.string(), jobId: z.string() });
export type StartedDelivery = z.infer<typeof startedDeliverySchema>;

/** The `options` of a bulk rerun. */
export const bulkRerunOptionsSchema = strictObject({
  render: optionSchema,
  /** Reruns only each subscription's latest failure. */
  latestOnly: optionSchema,
});
export type BulkRerunOptions = z.output<typeof bulkRerunOptionsSchema>;

/** GET /bulk/:id/deliveries: what became of those that a bulk action has rerun so far. */
export const rerunOutcomesSchema = z.object({
  arrived: z.number(),
  failedAgain: z.number(),
  pending: z.number(),
});
export type RerunOutcomes = z.infer<typeof rerunOutcomesSchema>;
