import * as z from "zod";
import { timeSchema } from "../../../model/api/common";
import { waitingForSchema } from "../../../model/jobs/job";

/** The reply to POST /records/:table. */
export const writtenSchema = z.object({
  record: z.record(z.string(), z.unknown()),
  id: z.string().nullable(),
});

const queuedCallerSchema = z.object({
  /** Its write's job. */
  id: z.string(),
  name: z.string(),
  actor: z.string().nullable(),
  since: timeSchema,
  waitingFor: waitingForSchema.nullable(),
});
export type QueuedCaller = z.infer<typeof queuedCallerSchema>;

/** GET /transactions/semaphores, for all nodes together. */
export const semaphoresSchema = z.object({
  syncRules: z.number(),
  total: z.number(),
  inUse: z.number(),
  queued: z.number(),
  maxQueued: z.number(),
  queueTimeoutMs: z.number(),
  /** The first 50 of those queued, oldest first. */
  callers: z.array(queuedCallerSchema),
});
export type Semaphores = z.infer<typeof semaphoresSchema>;
