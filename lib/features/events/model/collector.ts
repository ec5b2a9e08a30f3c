import * as z from "zod";

export const FLUSH_REASONS = ["full", "idle", "overdue", "forced"] as const;
export type FlushReason = (typeof FLUSH_REASONS)[number];

export const DROP_CAUSES = [
  "buffers-full",
  "flood",
  "invalid",
  "write-failed",
  "refused-by-staging",
  "refused-by-table",
] as const;
export type DropCause = (typeof DROP_CAUSES)[number];

export const COLLECTOR_KINDS = ["node", "console", "client"] as const;
export type CollectorKind = (typeof COLLECTOR_KINDS)[number];

/** An idle node or console writes its status this often, and one that has missed three times is lost. */
export const HEARTBEAT_MS = 10_000;
export const LOST_AFTER_MS = 3 * HEARTBEAT_MS;

/** What a measured lag may exceed the worst case by: the two writes, and the age of a collector's last status. */
export const ALLOWANCE_MS = 3000;

const time = z.iso.datetime();

export const bufferStatusSchema = z.object({
  /** A `queued` buffer waits for the one before it to be written. */
  state: z.enum(["free", "filling", "queued", "writing", "retrying"]),
  events: z.number(),
  bytes: z.number(),
});
export type BufferStatus = z.infer<typeof bufferStatusSchema>;

/** What a collector says of itself. `accepted` = `flushed` + `buffered` + `unclear` + what it has dropped. */
export const collectorStatusSchema = z.object({
  accepted: z.number(),
  flushed: z.number(),
  buffered: z.number(),
  /** In flushes that it gave up on, until the database has said whether they arrived after all. */
  unclear: z.number(),
  /** When the oldest buffered event came. */
  oldestAt: time.nullable(),
  buffers: z.array(bufferStatusSchema),
  /** The limits that it works by. */
  eventBufferSize: z.number(),
  maxBufferBytes: z.number(),
  maxBuffers: z.number(),
  /** When and why the filling buffer goes if nothing more arrives, and when it goes whatever arrives. */
  nextFlush: z.object({ at: time, reason: z.enum(FLUSH_REASONS), latestAt: time }).nullable(),
  /** Set while a flush is failing. */
  retry: z.object({ at: time, failures: z.number(), error: z.string() }).nullable(),
  flushCounts: z.record(z.enum(FLUSH_REASONS), z.number()),
});
export type CollectorStatus = z.infer<typeof collectorStatusSchema>;
