import { z } from "zod";
import { prefetchSchema } from "../settings";
import { strictObject } from "../validate";
import { changeSchema } from "./common";

/** An item of GET /queues, and the reply to PATCH /queues/:name. */
export const queueSchema = z.object({
  name: z.string(),
  pool: z.string(),
  paused: z.boolean(),
  pausedChange: changeSchema.nullable(),
  prefetch: prefetchSchema,
  configuredPrefetch: prefetchSchema,
  /** Set while `prefetch` overrides the config. */
  prefetchChange: changeSchema.nullable(),
  ready: z.number(),
  prefetched: z.number(),
  running: z.number(),
  /** More are ready than were counted, so `ready` and `drainMs` are lower bounds. */
  capped: z.boolean(),
  /** Of the due jobs that have not started; 0 when there are none. */
  meanAgeMs: z.number(),
  oldestAgeMs: z.number(),
  /** From due to started, for attempts that ended in the last five minutes; null when none did. */
  waitP50Ms: z.number().nullable(),
  waitP95Ms: z.number().nullable(),
  waitP99Ms: z.number().nullable(),
  /** Attempts that ended per second, over the last minute. */
  perSecond: z.number(),
  /** How long the backlog takes at that rate: 0 with no backlog, null when paused or nothing finishes. */
  drainMs: z.number().nullable(),
});
export type QueueView = z.infer<typeof queueSchema>;

/** PATCH /queues/:name. A null prefetch goes back to the config's value. */
export const queuePatchSchema = strictObject({
  paused: z.boolean({ error: "expected true or false" }).optional(),
  prefetch: prefetchSchema.nullable().optional(),
}).refine(
  ({ paused, prefetch }) => paused !== undefined || prefetch !== undefined,
  "expected paused, prefetch or both",
);
export type QueuePatch = z.infer<typeof queuePatchSchema>;
