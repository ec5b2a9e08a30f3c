import { sql } from "drizzle-orm";
import { index, integer, primaryKey, smallint, text, uuid } from "drizzle-orm/pg-core";
import type { JobError, LogLine, Progress, Stack } from "../../lib/model/jobs/evidence";
import type { LateFaultKind } from "../../lib/model/jobs/late-fault";
import type { Tags } from "../../lib/model/jobs/tags";
import type { AttemptOutcome, FinishedState, RetentionClass } from "../../lib/model/states";
import { instant, int8, json, jsonb, partialIndex, serial8, signalbox } from "../columns";

/**
 * The finished jobs that are not in a run, partitioned by `retention` and then by day. The attempt that ended the job
 * is in the row itself (`outcome` is null if none did).
 */
export const jobHistory = signalbox.table(
  "job_history",
  {
    id: int8("id").notNull(),
    finishedAt: instant("finished_at").notNull(),
    runAt: instant("run_at").notNull(),
    createdAt: instant("created_at").notNull(),
    priority: integer("priority").notNull(),
    /** Attempts that count, the last included. */
    attempts: integer("attempts").notNull(),
    retention: text("retention").$type<RetentionClass>().notNull(),
    state: text("state").$type<FinishedState>().notNull(),
    /** The task that it was enqueued as. */
    task: text("task").notNull(),
    queue: text("queue").notNull(),
    payload: json("payload").notNull(),
    tags: jsonb("tags").$type<Tags>(),
    result: json("result"),
    error: json("error").$type<JobError>(),

    outcome: text("outcome").$type<AttemptOutcome>(),
    node: text("node"),
    release: text("release"),
    worker: text("worker"),
    startedAt: instant("started_at"),
    stack: json("stack").$type<Stack>(),
    log: json("log").$type<LogLine[]>(),
    progress: json("progress").$type<Progress>(),

    /** Who killed or cancelled it. */
    stopBy: text("stop_by"),
    name: text("name"),
    key: text("key"),
    rule: text("rule"),
    depth: smallint("depth"),
    deliveryId: int8("delivery_id"),
    parentId: int8("parent_id"),
    rerunOf: int8("rerun_of"),
    /** Its latest rerun. */
    rerunId: int8("rerun_id"),
  },
  (t) => [
    primaryKey({ name: "job_history_pkey", columns: [t.id, t.finishedAt, t.retention] }),
    index("job_history_finished").on(t.finishedAt, t.id),
    index("job_history_task").on(t.task, t.finishedAt),
    partialIndex("job_history_unsuccessful", [t.state, t.finishedAt, t.id], sql`state <> 'completed'`),
    partialIndex("job_history_rule", [t.rule, t.finishedAt], sql`rule is not null`),
    partialIndex("job_history_parent", [t.parentId, t.id], sql`parent_id is not null`),
  ],
);

/** When each task last completed a job, among the jobs whose history has been dropped. */
export const expiredCompletion = signalbox.table("expired_completion", {
  task: text("task").primaryKey(),
  finishedAt: instant("finished_at").notNull(),
});

/** Every attempt but the one that ended its job. They are deleted when the job's history is. */
export const attempt = signalbox.table(
  "attempt",
  {
    id: serial8("id").primaryKey(),
    jobId: int8("job_id").notNull(),
    /** As `ctx.job.attempt` had it. An attempt that does not count shares its number with the next. */
    number: integer("number").notNull(),
    task: text("task").notNull(),
    outcome: text("outcome").$type<AttemptOutcome>().notNull(),
    node: text("node").notNull(),
    release: text("release"),
    worker: text("worker"),
    startedAt: instant("started_at").notNull(),
    finishedAt: instant("finished_at").notNull(),
    error: json("error").$type<JobError>(),
    stack: json("stack").$type<Stack>(),
    log: json("log").$type<LogLine[]>(),
  },
  (t) => [index("attempt_job").on(t.jobId)],
);

/** Faults of code that an attempt left running. They are deleted when the job's history is. */
export const lateFault = signalbox.table(
  "late_fault",
  {
    jobId: int8("job_id").notNull(),
    id: uuid("id").notNull(),
    attempt: integer("attempt").notNull(),
    kind: text("kind").$type<LateFaultKind>().notNull(),
    node: text("node").notNull(),
    worker: text("worker").notNull(),
    at: instant("at").notNull(),
    error: json("error").$type<JobError>().notNull(),
  },
  (t) => [primaryKey({ columns: [t.jobId, t.id] })],
);
