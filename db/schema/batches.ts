import { sql } from "drizzle-orm";
import { index, integer, primaryKey, smallint, text } from "drizzle-orm/pg-core";
import {
  bytea,
  instant,
  int4multirange,
  int8,
  json,
  jsonb,
  partialIndex,
  serial8,
  signalbox,
} from "../columns";

// Quick jobs are claimed and finished many to a row. A job's place is its position in its batch's arrays, from 1.

/** What was enqueued, for plain jobs that one claim took from one lane. It is written once, and partitioned by day. */
export const jobBatch = signalbox.table(
  "job_batch",
  {
    id: serial8("id"),
    claimedAt: instant("claimed_at").notNull(),
    priority: integer("priority").notNull(),
    name: text("name"),
    depth: smallint("depth"),
    ids: int8("ids").array().notNull(),
    createdAt: instant("created_at").array().notNull(),
    runAt: instant("run_at").array().notNull(),
    tags: jsonb("tags").array().notNull(),
    traces: text("traces").array().notNull(),
    /** Where each payload starts in `payloads`, and where one more would. */
    offsets: integer("offsets").array().notNull(),
    /** Not compressed, so that one can be read without the others. */
    payloads: bytea("payloads").notNull(),
  },
  (t) => [primaryKey({ name: "job_batch_pkey", columns: [t.id, t.claimedAt] })],
);

/** What claims and runs say of their batch, so that a filter need not open it. */
const ofBatch = {
  batchId: int8("batch_id").notNull(),
  claimedAt: instant("claimed_at").notNull(),
  queue: text("queue").notNull(),
  task: text("task").notNull(),
  rule: text("rule"),
  /** The least and the greatest of its ids. */
  firstId: int8("first_id").notNull(),
  lastId: int8("last_id").notNull(),
};

/** The jobs of a batch that its node still holds. They read as `prefetched`. The row goes with the last of them. */
export const jobClaim = signalbox.table(
  "job_claim",
  {
    ...ofBatch,
    claim: int8("claim").notNull(),
    nodeId: int8("node_id").notNull(),
    /** Their places. */
    open: int4multirange("open").notNull(),
  },
  (t) => [
    primaryKey({ name: "job_claim_pkey", columns: [t.batchId] }),
    index("job_claim_by_claim").on(t.nodeId, t.claim),
  ],
);

/** Jobs of a batch that one worker completed within a tenth of a second. It is partitioned as its batch is. */
export const jobRun = signalbox.table(
  "job_run",
  {
    ...ofBatch,
    /** The `id_block` of its ids. */
    block: int8("block").notNull(),
    node: text("node").notNull(),
    release: text("release"),
    worker: text("worker").notNull(),
    /** The start of that tenth. */
    tick: instant("tick").notNull(),
    /** The place at which the arrays begin. */
    firstPlace: integer("first_place").notNull(),
    /** Microseconds past `tick`. `finished` is null for a job that is not in this run. */
    started: integer("started").array().notNull(),
    finished: integer("finished").array().notNull(),
    results: json("results").array().notNull(),
  },
  (t) => [
    primaryKey({ name: "job_run_pkey", columns: [t.batchId, t.firstPlace, t.claimedAt] }),
    index("job_run_block").on(t.block, t.firstId, t.lastId),
    index("job_run_tick").on(t.tick),
    index("job_run_task").on(t.task, t.tick),
    partialIndex("job_run_rule", [t.rule, t.tick], sql`rule is not null`),
  ],
);
