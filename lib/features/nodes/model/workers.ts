import * as z from "zod";
import { timeSchema } from "../../../model/api/common";
import type { PoolStatus, WorkerStatus } from "../../../model/nodes/node-status";

// ../node-status.ts explains the fields.

const heldJobSchema = z.object({
  id: z.string(),
  name: z.string(),
  task: z.string(),
  rule: z.string().nullable(),
});

export const workerStatusSchema: z.ZodType<WorkerStatus> = z.object({
  name: z.string(),
  pool: z.string(),
  burst: z.boolean(),
  state: z.enum(["cold", "starting", "idle", "busy"]),
  pid: z.number().nullable(),
  job: heldJobSchema.extend({ startedAt: timeSchema }).nullable(),
  running: z.number(),
  prefetched: z.number(),
  prefetchedJobs: z.array(heldJobSchema),
  totalJobs: z.number(),
  meanDurationMs: z.number().nullable(),
  timeline: z.array(
    z.object({
      task: z.string(),
      jobId: z.string(),
      jobs: z.number(),
      failed: z.number(),
      from: z.number(),
      to: z.number(),
    }),
  ),
});

export const poolStatusSchema: z.ZodType<PoolStatus> = z.object({
  name: z.string(),
  workers: z.number(),
  burst: z.number(),
  jobsPerWorker: z.number(),
  startError: z.string().nullable(),
});
