import { sql } from "drizzle-orm";
import { boolean, doublePrecision, index, integer, primaryKey, smallint, text } from "drizzle-orm/pg-core";
import { type LogLine, type Progress, type Stack } from "../../lib/model/jobs/evidence";
import type { ProfileAnswer } from "../../lib/model/jobs/profile";
import type { Tags } from "../../lib/model/jobs/tags";
import type { LiveState } from "../../lib/model/states";
import { instant, int8, json, jsonb, partialIndex, serial8, signalbox, xid8 } from "../columns";

export const jobIds = signalbox.sequence("job_id_seq");

/** Every job that waits, and each claimed one that is not in a batch. A job that finishes moves to history. */
export const liveJob = signalbox.table(
  "live_job",
  {
    id: int8("id")
      .primaryKey()
      .default(sql`nextval('signalbox.job_id_seq')`),
    runAt: instant("run_at").notNull().defaultNow(),
    createdAt: instant("created_at").notNull().defaultNow(),
    priority: integer("priority").notNull().default(0),
    /** Attempts that have ended and count; the next one has this number plus 1. */
    attempts: integer("attempts").notNull().default(0),
    /** Retries spent. */
    failures: integer("failures").notNull().default(0),
    /** In place of its task's, for a job that was imported from another queue. Any job may wait behind such a one. */
    retries: integer("retries"),
    /** Times that its node was lost. Above 0 it runs unbatched, with a write before it starts. */
    losses: smallint("losses").notNull().default(0),
    state: text("state").$type<LiveState>().notNull(),
    /** The task that runs next. */
    task: text("task").notNull(),
    queue: text("queue").notNull(),
    /** The payload's value at its task's `concurrencyKey`. Empty for a task without one. */
    concurrencyKey: text("concurrency_key").notNull().default(""),
    payload: json("payload").notNull(),
    tags: jsonb("tags").$type<Tags>(),
    /** The transaction that made it ready, by which a node finds what has arrived since its last look. */
    readied: xid8("readied").default(sql`pg_current_xact_id()`),

    // The claim, while `prefetched` or `running`. Every outcome is guarded by `claim`.
    nodeId: int8("node_id"),
    claim: int8("claim"),
    claimedAt: instant("claimed_at"),
    // Written once the job has run for 250 ms.
    worker: text("worker"),
    /** What the `application_name` of the worker's connections starts with. */
    backend: text("backend"),
    startedAt: instant("started_at"),
    progress: json("progress").$type<Progress>(),
    log: json("log").$type<LogLine[]>(),
    /** An operator's request to end a claimed job. Its node, or the rescue, carries it out. */
    stop: text("stop").$type<"kill" | "cancel">(),
    stopBy: text("stop_by"),
    /** The request is only to take it off its node. It is then held for its rule, and does not end. */
    stopHolds: boolean("stop_holds"),

    /** Shown in place of the task: `ASYNC: <rule>`, or a subscription's name. */
    name: text("name"),
    /** The task that it was enqueued as, once it has continued as another. */
    firstTask: text("first_task"),
    key: text("key"),
    /** The job that this `scheduled` one waits for: one with the same key, or of the same imported series. */
    behind: int8("behind"),
    /** A `scheduled` job of a held rule, which does not become ready. */
    held: boolean("held").notNull().default(false),
    /** Enqueued before its task was known: 1 takes the task's queue then, 2 its priority, 3 both. */
    unrouted: smallint("unrouted"),
    rule: text("rule"),
    /** How many rules in a chain led here. */
    depth: smallint("depth"),
    deliveryId: int8("delivery_id"),
    parentId: int8("parent_id"),
    rerunOf: int8("rerun_of"),
    /** The W3C `traceparent` of the span that enqueued it. */
    trace: text("trace"),

    /** After a hand-off: what the present task gets in place of `payload`, and the queue that the job came from. */
    stepPayload: json("step_payload"),
    firstQueue: text("first_queue"),
    /** How its last turn ended, while it waits for that. `parkedOn` is the callback, the fan-out, or the job with the steps. */
    waitsFor: text("waits_for").$type<"snooze" | "callback" | "work-items" | "steps">(),
    parkedOn: int8("parked_on"),
    /** The JSON text of `ctx.resumed`. */
    resumed: text("resumed"),
    /** True once it has begun a step, or has been given those of the job that it is a rerun of. Else null. */
    hasSteps: boolean("has_steps"),
    /** Of a work item: its fan-out, target and stage. */
    itemOf: int8("item_of"),
    itemPosition: integer("item_position"),
    itemStage: smallint("item_stage"),
  },
  (t) => [
    partialIndex("job_ready", [t.queue, t.task, t.priority, t.runAt, t.id], sql`state = 'ready'`),
    // Only a statement that names `readied` can use it. Any other would have to read all of it to find one lane's jobs.
    partialIndex("job_readied", [t.readied], sql`state = 'ready' and readied is not null`),
    partialIndex(
      "job_scheduled_lane",
      [t.priority, t.queue, t.task, t.runAt],
      sql`state = 'scheduled' and not held`,
    ),
    partialIndex("job_scheduled", [t.held, t.runAt, t.id], sql`state = 'scheduled'`),
    partialIndex("job_parked_due", [t.runAt, t.id], sql`state = 'parked'`),
    // Likewise only one that names `claim`, or a count of one key's claimed jobs might read those of all.
    partialIndex("job_by_claim", [t.nodeId, t.claim], sql`claim is not null`),
    partialIndex(
      "job_key_ready",
      [t.queue, t.task, t.priority, t.concurrencyKey, t.runAt, t.id],
      sql`concurrency_key <> '' and state = 'ready'`,
    ),
    partialIndex(
      "job_key_claimed",
      [t.task, t.concurrencyKey],
      sql`concurrency_key <> '' and node_id is not null`,
    ),
    partialIndex(
      "job_key_line",
      [t.task, t.concurrencyKey, t.id],
      sql`concurrency_key <> '' and (state <> 'scheduled' or failures > 0 or losses > 0 and waits_for is null)`,
    ),
    partialIndex(
      "job_key_failing",
      [t.task, t.failures],
      sql`failures > 0 and (concurrency_key <> '' or key is not null)`,
    ),
    partialIndex("job_stopped", [t.nodeId], sql`stop is not null`),
    partialIndex("job_unrouted", [t.task], sql`unrouted is not null`),
    partialIndex("job_item", [t.itemOf, t.itemPosition], sql`item_of is not null`),
    partialIndex("job_parent", [t.parentId], sql`parent_id is not null`),
    partialIndex("job_rule", [t.rule, t.held], sql`rule is not null`),
  ],
);

/**
 * The newest job of each key, and the one that it may wait behind. Enqueues of a key take turns on this row,
 * so none locks a running job's row, and no unique index on `live_job` can refuse a retry or a rerun.
 */
export const jobKey = signalbox.table(
  "job_key",
  {
    task: text("task").notNull(),
    key: text("key").notNull(),
    jobId: int8("job_id"),
    previousId: int8("previous_id"),
    /** Of the last debounced enqueue: its job, when its burst began, and the due time that it gave the job. */
    burstJobId: int8("burst_job_id"),
    burstBeganAt: instant("burst_began_at"),
    burstDueAt: instant("burst_due_at"),
  },
  (t) => [primaryKey({ columns: [t.task, t.key] })],
);

/**
 * A write that has fired a rule with a `key`, until it is merged into that key's job: as its transaction commits, or
 * failing that by a node. See db/functions/enqueue_keyed_rule_job.sql.
 */
export const keyedWrite = signalbox.table(
  "keyed_write",
  {
    id: serial8("id").primaryKey(),
    writer: xid8("writer")
      .notNull()
      .default(sql`pg_current_xact_id()`),
    /** The first of its transaction, which sets off the merge of them all. */
    isFirst: boolean("is_first").notNull(),
    task: text("task").notNull(),
    key: text("key").notNull(),
    rule: text("rule").notNull(),
    depth: integer("depth").notNull(),
    waitMs: doublePrecision("wait_ms"),
    maxMs: doublePrecision("max_ms"),
    payload: json("payload").notNull(),
  },
  (t) => [index("keyed_write_key").on(t.task, t.key, t.id)],
);

/**
 * The starts that one claim has taken from a rate limit. They count from `startedBy`, which the node fills in once
 * the jobs have started, so that a slow hand-over cannot bunch two windows' starts together.
 */
export const rateUse = signalbox.table(
  "rate_use",
  {
    claim: int8("claim").notNull(),
    /** Under `perKey` it is "key of <task>", and the name is the key. */
    kind: text("kind").$type<"queue" | "task" | `key of ${string}`>().notNull(),
    name: text("name").notNull(),
    nodeId: int8("node_id").notNull(),
    count: integer("count").notNull(),
    startedBy: instant("started_by"),
  },
  (t) => [
    primaryKey({ columns: [t.claim, t.kind, t.name] }),
    index("rate_use_window").on(t.kind, t.name, t.startedBy),
  ],
);

/**
 * Asks a node for the live stack of a job, or of whichever job of `task` it runs next. The node fills in `stack`, or leaves
 * it null if the job has ended.
 */
export const stackRequest = signalbox.table("stack_request", {
  id: serial8("id").primaryKey(),
  jobId: int8("job_id"),
  task: text("task"),
  nodeId: int8("node_id").notNull(),
  createdAt: instant("created_at").notNull().defaultNow(),
  answeredAt: instant("answered_at"),
  stack: json("stack").$type<Stack>(),
  /** Set if it asks for a CPU profile of this length, in place of a stack. */
  profileMs: integer("profile_ms"),
  profile: json("profile").$type<ProfileAnswer>(),
});
