import * as z from "zod";
import { timeSchema } from "../api/common";

// Times in a node's status are on the database's clock.

const heldJobSchema = z.object({
  id: z.string(),
  name: z.string(),
  task: z.string(),
  rule: z.string().nullable(),
});

/** A stretch of a worker's timeline. Quick jobs of one task in a row share a span. */
const workerSpanSchema = z.object({
  task: z.string(),
  /** The last job of the span. */
  jobId: z.string(),
  jobs: z.number(),
  failed: z.number(),
  /** Milliseconds since 1970. */
  from: z.number(),
  to: z.number(),
});
export type WorkerSpan = z.infer<typeof workerSpanSchema>;

export const workerStatusSchema = z.object({
  /** `default-3`, or `default-burst-1`. */
  name: z.string(),
  pool: z.string(),
  burst: z.boolean(),
  /** `cold`: a place in the pool with no process yet, since workers start on demand. */
  state: z.enum(["cold", "starting", "idle", "busy"]),
  pid: z.number().nullable(),
  /** Its resident memory, and the share of a core that it used over the last second. Null until it has started. */
  memoryBytes: z.number().nullable(),
  cpu: z.number().nullable(),
  /** The longest-running job. */
  job: heldJobSchema.extend({ startedAt: timeSchema }).nullable(),
  /** Above 1 only in a pool with `jobsPerWorker`. */
  running: z.number(),
  /** How many jobs wait behind the running one, and the first few of them. */
  prefetched: z.number(),
  prefetchedJobs: z.array(heldJobSchema),
  totalJobs: z.number(),
  meanDurationMs: z.number().nullable(),
  timeline: z.array(workerSpanSchema),
});
export type WorkerStatus = z.infer<typeof workerStatusSchema>;
export type WorkerJob = NonNullable<WorkerStatus["job"]>;

export const poolStatusSchema = z.object({
  name: z.string(),
  workers: z.number(),
  burst: z.number(),
  jobsPerWorker: z.number(),
  /** Why the pool's workers fail to start, when they do. */
  startError: z.string().nullable(),
});
export type PoolStatus = z.infer<typeof poolStatusSchema>;

export interface IoSuspension {
  task: string;
  /** What the task did to the jobs beside it. */
  reason: string;
  until: string;
}

/** What a node writes about itself whenever it changes, at most four times a second. */
export interface NodeStatus {
  /** The node's own name for its environment. */
  environment?: string;
  /** It starts no job until the engine is released. */
  held?: true;
  /** The tasks for which `io` is in force here. */
  ioTasks?: string[];
  /** Those that have `io`, but for now run without it here. */
  ioSuspensions?: IoSuspension[];
  totalJobs: number;
  totalBurstWorkers: number;
  pools: PoolStatus[];
  workers: WorkerStatus[];
}

/** What a node's config declares. */
export interface NodeDeclarations {
  tasks: string[];
  /** Each queue with its pool. */
  queues: Record<string, string>;
  /** The tasks that ask for a pool by a flag. */
  taskPools?: Record<string, "coordinator" | "lightweight">;
  rules: string[];
  /** Absent from a node of an earlier release. */
  schedules?: string[];
  calendars?: string[];
  checkIns?: string[];
}
