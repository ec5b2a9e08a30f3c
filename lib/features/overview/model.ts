import * as z from "zod";
import { countSchema, timeSchema } from "../../model/api/common";
import { bufferLagSchema } from "../events/model/api";
import { overrideSchema } from "../queues/model/controls";
import { backlogReasonSchema } from "../queues/model/queues";

/** Jobs of a queue that wait for one reason while its pool has idle workers. */
const idleBacklogSchema = backlogReasonSchema.extend({ queue: z.string() });
export type IdleBacklog = z.infer<typeof idleBacklogSchema>;

/** Something that an operator has switched off. */
const switchedOffSchema = z.object({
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
  /** The pools that have started a worker, over all nodes. `busy` and `total` leave out the burst workers, and those leaving after a shrink. */
  pools: z.array(z.object({ name: z.string(), busy: z.number(), total: z.number(), burst: z.number() })),
  /** Whether a job was ever enqueued here, even one that has since expired. */
  everEnqueued: z.boolean(),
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

  idleBacklogs: z.array(idleBacklogSchema),
  switchedOff: z.array(switchedOffSchema),
  overrides: z.array(overrideSchema),
});
export type Overview = z.infer<typeof overviewSchema>;
