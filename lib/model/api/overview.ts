import { z } from "zod";
import { countSchema, timeSchema } from "./common";
import { overrideSchema } from "./controls";
import { backlogReasonSchema } from "./queues";
import { bufferLagSchema } from "./events";

/** The jobs of one task and rule that have run for longer than `stuckAfter`. */
export const stuckGroupSchema = z.object({
  name: z.string(),
  task: z.string(),
  rule: z.string().nullable(),
  count: z.number(),
  /** The longest-running one, whose stack is the place to look. */
  jobId: z.string(),
  since: timeSchema,
  /** Due jobs of the same task and rule that have not started. */
  waiting: z.number(),
});
export type StuckGroup = z.infer<typeof stuckGroupSchema>;

/** A pool whose workers are all busy while jobs have waited for it. */
export const fullPoolSchema = z.object({
  pool: z.string(),
  workers: z.number(),
  waiting: z.number(),
  oldestAgeMs: z.number(),
  /** Who holds its workers, the largest share first. `jobId` is the longest-running job. */
  holders: z.array(
    z.object({
      name: z.string(),
      task: z.string(),
      rule: z.string().nullable(),
      workers: z.number(),
      jobId: z.string(),
    }),
  ),
});
export type FullPool = z.infer<typeof fullPoolSchema>;

/** Jobs of a queue that wait for one reason while its pool has idle workers. */
export const idleBacklogSchema = backlogReasonSchema.extend({ queue: z.string() });
export type IdleBacklog = z.infer<typeof idleBacklogSchema>;

/** Something that an operator has switched off. */
export const switchedOffSchema = z.object({
  kind: z.enum(["queue", "task", "node", "rule", "subscription"]),
  name: z.string(),
  /** A subscription's id. */
  id: z.string().nullable(),
  state: z.enum(["paused", "draining", "drained", "held", "inactive"]),
  by: z.string().nullable(),
  since: timeSchema.nullable(),
});
export type SwitchedOff = z.infer<typeof switchedOffSchema>;

/** GET /overview. The workers' cells come from GET /nodes, and the charts from GET /series. */
export const overviewSchema = z.object({
  now: timeSchema,
  stuckAfterMs: z.number(),
  /** Live nodes. With none, nothing runs. */
  nodes: z.number(),
  /** `busy` and `total` leave out the burst workers, and pools that have started no worker. */
  workers: z.object({ busy: z.number(), total: z.number(), burst: z.number() }),
  running: z.number(),
  /** Due jobs that have not started, and their ages. */
  queueLength: countSchema,
  meanAgeMs: z.number(),
  oldestAgeMs: z.number(),
  /** Jobs that failed for good in the last hour and have not been rerun. */
  failedJobs: countSchema,
  /** Failed or missed, due in the last seven days, and of a subscription that still exists: a rerun can cure them. */
  failedDeliveries: countSchema,
  missedDeliveries: countSchema,
  bufferLag: bufferLagSchema,

  stuck: z.array(stuckGroupSchema),
  fullPools: z.array(fullPoolSchema),
  idleBacklogs: z.array(idleBacklogSchema),
  lostNodes: z.array(z.object({ name: z.string(), host: z.string(), since: timeSchema })),
  startErrors: z.array(z.object({ node: z.string(), pool: z.string(), message: z.string() })),
  /** Ready jobs that no live node has the task or the queue for. */
  unserved: z.array(
    z.object({ task: z.string(), queue: z.string(), waiting: z.number(), oldestAgeMs: z.number() }),
  ),
  switchedOff: z.array(switchedOffSchema),
  overrides: z.array(overrideSchema),
});
export type Overview = z.infer<typeof overviewSchema>;
