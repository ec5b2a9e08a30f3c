import { sql } from "drizzle-orm";
import { boolean, index, integer, primaryKey, text, uuid } from "drizzle-orm/pg-core";
import type { KeptContext } from "../../lib/features/steps/model/journal";
import type { StepKind, StepState, UndoState } from "../../lib/features/steps/model/step";
import type { JobError } from "../../lib/model/jobs/evidence";
import type { RerunSteps } from "../../lib/model/jobs/steps";
import { instant, int8, json, jsonb, partialIndex, serial8, signalbox } from "../columns";

/** A job that has steps. It and they are deleted when the job's history is. */
export const stepJob = signalbox.table(
  "step_job",
  {
    jobId: int8("job_id").primaryKey(),
    /** Of the attempt that may write its steps. Each write holds this row, so the next attempt reads them all. */
    claim: int8("claim"),
    /** The task that runs them, and its payload if a hand-off gave it one. */
    task: text("task").notNull(),
    payload: json("payload"),
    context: json("context").$type<KeptContext>(),
    /** What the idempotency keys of its steps are made from. */
    seed: uuid("seed").notNull().defaultRandom(),
    /** How long a turn waits for the handler's code outside steps, before it parks. */
    lingerMs: integer("linger_ms").notNull().default(0),

    undo: text("undo").$type<UndoState>(),
    undoJobId: int8("undo_job_id"),
    /** Who has asked for an undo along with a kill or a cancel. */
    undoBy: text("undo_by"),
    /** Who has killed or cancelled it, while some of its children are still to be stopped. */
    stopBy: text("stop_by"),

    /** The rerun that has taken its steps over. */
    rerunId: int8("rerun_id"),
    /** Of a rerun: the undo that it waits for. */
    afterUndo: int8("after_undo"),
    /** Until then: which steps it is to run again. */
    plan: jsonb("plan").$type<RerunSteps>(),
  },
  (t) => [
    partialIndex("step_job_undo_failed", [t.task, t.jobId], sql`undo = 'failed'`),
    partialIndex("step_job_after_undo", [t.afterUndo], sql`after_undo is not null`),
  ],
);

export const step = signalbox.table(
  "step",
  {
    jobId: int8("job_id").notNull(),
    name: text("name").notNull(),
    kind: text("kind").$type<StepKind>().notNull(),
    state: text("state").$type<StepState>().notNull(),
    /** Its place in the order of start, and the first place of the steps that began after it had ended. */
    position: integer("position").notNull(),
    nextPosition: integer("next_position"),
    /** Its place in the order in which the handler was given endings, and the last such place before it began. */
    settled: integer("settled"),
    beganAfter: integer("began_after").notNull().default(0),
    tries: integer("tries").notNull().default(0),
    startedAt: instant("started_at"),
    finishedAt: instant("finished_at"),
    dueAt: instant("due_at"),
    /** JSON text, or null for `undefined`. */
    result: text("result"),
    error: json("error").$type<JobError>(),
    /** The error's own simple properties, which only the handler sees. */
    errorFields: json("error_fields"),
    /** No retry of the job runs it again. */
    final: boolean("final").notNull().default(false),
    /** Its error ended an attempt. Otherwise the handler has caught it, and gets it again at each replay. */
    escaped: boolean("escaped").notNull().default(false),
    hasUndo: boolean("has_undo").notNull().default(false),
    /** In place of its job's. */
    seed: uuid("seed"),
    keys: text("keys").array(),
    /** Its result says which of them the message had. */
    namesKey: boolean("names_key").notNull().default(false),
    childId: int8("child_id"),
    keptFrom: int8("kept_from"),
    endedBy: text("ended_by"),
  },
  (t) => [
    primaryKey({ columns: [t.jobId, t.name] }),
    partialIndex("step_unsettled", [t.jobId], sql`settled is null`),
    partialIndex("step_child", [t.childId], sql`child_id is not null`),
    partialIndex("step_retrying", [t.tries], sql`state = 'retrying'`),
  ],
);

/**
 * When to look at a job again. Whoever ends a wait adds a row, and so needs no lock on the job. A running job deletes its
 * rows before it reads its steps. One at infinity came while the job was not parked, and falls due when it parks.
 */
export const stepWake = signalbox.table(
  "step_wake",
  {
    id: serial8("id").primaryKey(),
    jobId: int8("job_id").notNull(),
    at: instant("at")
      .notNull()
      .default(sql`'-infinity'`),
    /** See `RECHECK_MS`. */
    recheck: boolean("recheck").notNull().default(false),
  },
  (t) => [index("step_wake_at").on(t.at), index("step_wake_job").on(t.jobId)],
);

/** One that no job has taken. */
export const message = signalbox.table(
  "message",
  {
    id: serial8("id").primaryKey(),
    key: text("key").notNull(),
    /** JSON text. */
    data: text("data").notNull(),
    sentAt: instant("sent_at")
      .notNull()
      .default(sql`clock_timestamp()`),
  },
  (t) => [index("message_key").on(t.key, t.id), index("message_age").on(t.sentAt)],
);

/** A key that has a new message, or one waiter fewer. A node wakes the first in line, and deletes the row. */
export const messageNews = signalbox.table("message_news", {
  id: serial8("id").primaryKey(),
  key: text("key").notNull(),
});

/** One key that a step waits for. */
export const messageWait = signalbox.table(
  "message_wait",
  {
    id: serial8("id").notNull(),
    jobId: int8("job_id").notNull(),
    step: text("step").notNull(),
    key: text("key").notNull(),
  },
  (t) => [primaryKey({ columns: [t.jobId, t.step, t.key] }), index("message_wait_key").on(t.key, t.id)],
);
