import * as z from "zod";
import { pageShape, timeSchema } from "../../../model/api/common";
import { strictObject } from "../../../model/validate";
import { jobFilterShape, jobSummarySchema } from "./jobs";

const { task, queue, rule, node, q, tag } = jobFilterShape;

/** GET /transactions, longest first. Kill all that match by a bulk action with these filters and `state: "running"`. */
export const transactionQuerySchema = strictObject({ task, queue, rule, node, q, tag, ...pageShape });
export type TransactionQuery = z.output<typeof transactionQuerySchema>;

const backendShape = {
  pid: z.number(),
  /** PostgreSQL's word: `active`, `idle in transaction`... */
  state: z.string(),
  query: z.string(),
  queryStartedAt: timeSchema.nullable(),
  transactionStartedAt: timeSchema.nullable(),
};

/** A database session that holds a lock which a job waits for. */
const blockerSchema = z.object({
  ...backendShape,
  application: z.string(),
  user: z.string().nullable(),
  /** Set when the session is another job's. */
  jobId: z.string().nullable(),
});
export type Blocker = z.infer<typeof blockerSchema>;

const currentSqlSchema = z.object({
  ...backendShape,
  /** Such as `Lock: transactionid`. */
  waitEvent: z.string().nullable(),
  blockedBy: z.array(blockerSchema),
  /** The worker runs several jobs at once, so the statement may be a neighbour's. */
  shared: z.boolean(),
});
export type CurrentSql = z.infer<typeof currentSqlSchema>;

export const transactionSchema = jobSummarySchema.extend({
  /** It is a write with sync rules, and holds a semaphore. Its `rule` is the one that it is in. */
  sync: z.boolean(),
  /** Whose write it is. */
  actor: z.string().nullable(),
  startedAt: timeSchema,
  durationMs: z.number(),
  /** It has run for longer than `stuckAfter`. */
  stuck: z.boolean(),
  /** What its `ctx.sql` is doing, or null when that is idle. */
  sql: currentSqlSchema.nullable(),
});
export type Transaction = z.infer<typeof transactionSchema>;
