import * as z from "zod";
import { changeSchema } from "../../../model/api/common";
import { controlPatchSchema } from "../../../model/api/control-patch";
import { prefetchSchema, queueRateLimitSchema } from "../../../model/config/settings";
import { waitingForSchema } from "../../../model/jobs/job";
import { limitsPatchShape, limitsSchema, pausedSchema } from "./controls";

/** The due jobs of a queue that wait for one reason and cause. */
export const backlogReasonSchema = z.object({
  ...waitingForSchema.shape,
  count: z.number(),
  capped: z.boolean(),
  oldestAgeMs: z.number(),
  /** Where they would run, which for some tasks is not the queue's pool. Null if no node is taking them. */
  pool: z.string().nullable(),
  idleWorkers: z.number(),
});
export type BacklogReason = z.infer<typeof backlogReasonSchema>;

const queueWaitSchema = z.object({
  /** Why its ready and prefetched jobs wait: up to ten reasons, the commonest first. */
  waitingFor: z.array(backlogReasonSchema),
  /** Prefetched jobs behind one that has run for a second or more. */
  stranded: z.number(),
  /** In its pool, on the nodes that are taking its jobs. */
  idleWorkers: z.number(),
});
export type QueueWait = z.infer<typeof queueWaitSchema>;

/** An item of GET /queues, and the reply to PATCH /queues/:name. */
export const queueSchema = z.object({
  name: z.string(),
  pool: z.string(),
  /** Where its io, coordinator and lightweight tasks run instead. */
  otherPools: z.array(z.string()),
  paused: z.boolean(),
  /** Who paused it, and when. */
  pausedChange: changeSchema.nullable(),
  prefetch: prefetchSchema,
  /** The config's value. */
  configuredPrefetch: prefetchSchema,
  /** Set while `prefetch` overrides the config. */
  prefetchChange: changeSchema.nullable(),
  ...limitsSchema.shape,
  ...queueWaitSchema.shape,
  /** How many of its jobs are due, and wait for a worker. */
  ready: z.number(),
  /** How many a worker has been given, and has not started. */
  prefetched: z.number(),
  /** How many are running. */
  running: z.number(),
  /** More are ready than were counted, so `ready` and `drainMs` are lower bounds. */
  capped: z.boolean(),
  /** The mean wait of the due jobs that have not started, or 0 if there are none. */
  meanAgeMs: z.number(),
  /** The longest of those waits. */
  oldestAgeMs: z.number(),
  /** The median time from due to started, for attempts that ended in the last five minutes. Null if none did. */
  waitP50Ms: z.number().nullable(),
  /** The 95th percentile of the same. */
  waitP95Ms: z.number().nullable(),
  /** The 99th percentile of the same. */
  waitP99Ms: z.number().nullable(),
  /** Attempts that ended per second, over the last minute. */
  perSecond: z.number(),
  /** Concurrency keys whose first job keeps failing, while later ones wait. */
  blockedKeys: z.number(),
  /** Until the last due job starts: 0 with no backlog; null if some are paused, blocked or lack a node, or nothing finishes. */
  drainMs: z.number().nullable(),
});
export type QueueView = z.infer<typeof queueSchema>;

/** PATCH /queues/:name */
export const queuePatchSchema = controlPatchSchema("queue", {
  /** While it is paused, none of its jobs start. Running ones finish. */
  paused: pausedSchema,
  /**
   * How many jobs a worker is given at a time. Null goes back to the config's value.
   * @takes `auto`, `none`, or 0 to 10,000
   */
  prefetch: prefetchSchema.nullish(),
  ...limitsPatchShape,
  /** How many of its jobs may start in a span of time. Null lifts the limit. */
  rateLimit: queueRateLimitSchema.nullish(),
});
