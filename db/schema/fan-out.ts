import { sql } from "drizzle-orm";
import { boolean, index, integer, primaryKey, smallint, text } from "drizzle-orm/pg-core";
import type { FanOutState, StageCounts } from "../../lib/model/jobs/fan-out";
import type { FinishedState, RetentionClass } from "../../lib/model/states";
import { instant, int8, json, partialIndex, serial8, signalbox } from "../columns";

// Targets, input and results are JSON text in `text` columns: they are only ever joined into payloads.

/** Written once to each batch of ended items, by whichever node holds its lock. The parent's job row is not written. */
export const fanOut = signalbox.table(
  "fan_out",
  {
    id: serial8("id").primaryKey(),
    jobId: int8("job_id").notNull(),
    /** `staged` until the outcome that parks its job is stored. Only that makes it real. */
    state: text("state").$type<FanOutState | "staged" | "expired">().notNull(),
    stages: text("stages").array().notNull(),
    input: text("input").notNull(),
    maxParallel: integer("max_parallel"),
    /** As a count. */
    tolerate: integer("tolerate"),
    onSettled: text("on_settled"),
    /** The job owes a subscription its report, so it goes on as `onSettled` itself. */
    reports: boolean("reports").notNull().default(false),
    /** Of the largest first payload, which sets how many items one statement may make. */
    itemBytes: integer("item_bytes").notNull().default(0),

    total: integer("total").notNull().default(0),
    /** Targets start in order, so this is also the position of the next. */
    started: integer("started").notNull().default(0),
    inFlight: integer("in_flight").notNull().default(0),
    completed: integer("completed").notNull().default(0),
    failed: integer("failed").notNull().default(0),
    tallies: json("tallies").$type<StageCounts[]>(),

    /** Who ended its parent. */
    stopBy: text("stop_by"),
    sweptAt: instant("swept_at"),
    settledAt: instant("settled_at"),
    retention: text("retention").$type<RetentionClass>(),
    followJobId: int8("follow_job_id"),
    rerunJobId: int8("rerun_job_id"),
    /** Its unfinished targets are to go on in a new job, as soon as it has settled. */
    resumes: boolean("resumes").notNull().default(false),
  },
  (t) => [
    index("fan_out_job").on(t.jobId),
    partialIndex("fan_out_unusual", [t.state], sql`state in ('staged', 'stopping', 'expired')`),
    partialIndex("fan_out_settled", [t.retention, t.settledAt], sql`state = 'settled'`),
  ],
);

/**
 * Stopping fan-outs whose running items may finish, though their parent has ended. It is apart from `fan_out`, since
 * whoever ends a parent holds its job's lock, and so may not wait for the fan-out's.
 */
export const fanOutSpared = signalbox.table("fan_out_spared", { fanOutId: int8("fan_out_id").primaryKey() });

/** Never updated. */
export const fanOutTarget = signalbox.table(
  "fan_out_target",
  {
    fanOutId: int8("fan_out_id").notNull(),
    position: integer("position").notNull(),
    /** In a rerun: the stage that it resumes at, and the result of the one before. */
    firstStage: smallint("first_stage").notNull().default(0),
    target: text("target").notNull(),
    previous: text("previous"),
    /** In a rerun: the stopped item of that stage, if it had fanned out in turn and is to go on from where it was. */
    resumesJobId: int8("resumes_job_id"),
  },
  (t) => [primaryKey({ columns: [t.fanOutId, t.position] })],
);

/** How one stage of one target ended. It is written with the job's history. */
export const workItem = signalbox.table(
  "work_item",
  {
    fanOutId: int8("fan_out_id").notNull(),
    jobId: int8("job_id").notNull(),
    position: integer("position").notNull(),
    stage: smallint("stage").notNull(),
    state: text("state").$type<FinishedState>().notNull(),
    result: text("result"),
    /** The error's name and the start of its message. */
    error: text("error"),
    /** The job in which a failed item's target has gone on. */
    rerunJobId: int8("rerun_job_id"),
  },
  (t) => [
    primaryKey({ columns: [t.fanOutId, t.position, t.stage] }),
    partialIndex("work_item_failed", [t.fanOutId, t.position], sql`state in ('failed', 'killed')`),
  ],
);

/** The items of one fan-out that one statement has ended. A row without items only asks for a look. */
export const fanOutInbox = signalbox.table(
  "fan_out_inbox",
  {
    id: serial8("id").primaryKey(),
    fanOutId: int8("fan_out_id").notNull(),
    positions: integer("positions").array(),
    stages: smallint("stages").array(),
    states: text("states").array(),
  },
  (t) => [index("fan_out_inbox_order").on(t.fanOutId, t.id)],
);
