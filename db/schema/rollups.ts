import { sql } from "drizzle-orm";
import {
  bigint,
  boolean,
  doublePrecision,
  index,
  integer,
  primaryKey,
  real,
  text,
} from "drizzle-orm/pg-core";
import type { Histogram } from "../../lib/model/histogram";
import type { Tally } from "../../lib/model/tally";
import { instant, int8, jsonb, partialIndex, signalbox } from "../columns";

export const TASK_STAT_SECONDS = 10;

/**
 * The attempts that ended on one node in ten seconds, and the workers held meanwhile: a job that is still running
 * gives a row that counts no attempt. Each node rewrites its own rows, so none contend.
 */
export const taskStat = signalbox.table(
  "task_stat",
  {
    at: instant("at").notNull(),
    nodeId: int8("node_id").notNull(),
    /** Empty for the turns of a sync rule, which are part of a write's attempt. */
    queue: text("queue").notNull(),
    task: text("task").notNull(),
    /** Empty for jobs that no rule enqueued. */
    rule: text("rule").notNull(),
    completed: integer("completed").notNull(),
    /** Failures and timeouts, whether retried or not. */
    failed: integer("failed").notNull(),
    killed: integer("killed").notNull(),
    /** The whole durations of the attempts that ended. */
    busyMs: doublePrecision("busy_ms").notNull(),
    durations: jsonb("durations").$type<Histogram>().notNull(),
    /** From due to started. */
    waits: jsonb("waits").$type<Histogram>().notNull(),
    waitMs: doublePrecision("wait_ms").notNull().default(0),
    /** Worker time within these ten seconds, whenever the attempts end. */
    heldMs: doublePrecision("held_ms").notNull().default(0),
    /** `held_ms` in each of the ten seconds. Null in the rows of older releases. */
    heldBySecond: real("held_by_second").array(),
    spent: jsonb("spent").$type<Tally["spent"]>().notNull().default({}),
    /** How many attempts got past each step, and how many failed in it or just after it. Null without steps. */
    byStep: jsonb("by_step").$type<Record<string, [passed: number, failed: number]>>(),
    /** The node's. Null in rows from before Signalbox recorded that. */
    release: text("release"),
    /** All of it has been added to `task_rollup` and `task_total`. */
    folded: boolean("folded").notNull().default(false),
    /** Of a row that was rewritten after its fold: what had been added by then. */
    foldedPart: jsonb("folded_part").$type<Tally>(),
  },
  (t) => [
    primaryKey({ columns: [t.at, t.nodeId, t.queue, t.task, t.rule] }),
    index("task_stat_rule").on(t.rule, t.at),
    partialIndex("task_stat_unfolded", [t.at], sql`not folded`),
  ],
);

const tally = {
  completed: bigint("completed", { mode: "number" }).notNull(),
  failed: bigint("failed", { mode: "number" }).notNull(),
  killed: bigint("killed", { mode: "number" }).notNull(),
  busyMs: doublePrecision("busy_ms").notNull(),
  waitMs: doublePrecision("wait_ms").notNull(),
  heldMs: doublePrecision("held_ms").notNull(),
  durations: jsonb("durations").$type<Histogram>().notNull(),
  waits: jsonb("waits").$type<Histogram>().notNull(),
  spent: jsonb("spent").$type<Tally["spent"]>().notNull().default({}),
};

/** `task_stat` over all nodes, in each of the tiers of lib/features/look-back/rollups/tiers.ts. */
export const taskRollup = signalbox.table(
  "task_rollup",
  {
    at: instant("at").notNull(),
    seconds: integer("seconds").notNull(),
    queue: text("queue").notNull(),
    task: text("task").notNull(),
    rule: text("rule").notNull(),
    ...tally,
    /** The most workers held over one second: in this queue, and by its task and rule in all queues together. */
    peak: real("peak"),
    peakOfAllQueues: real("peak_of_all_queues"),
  },
  (t) => [primaryKey({ columns: [t.seconds, t.at, t.queue, t.task, t.rule] })],
);

/** `task_stat` over all time. No row is deleted, so its counts only rise. */
export const taskTotal = signalbox.table(
  "task_total",
  { queue: text("queue").notNull(), task: text("task").notNull(), ...tally },
  (t) => [primaryKey({ columns: [t.queue, t.task] })],
);

/** `task_stat` over the whole time of each of a task's latest releases. */
export const taskRelease = signalbox.table(
  "task_release",
  {
    task: text("task").notNull(),
    release: text("release").notNull(),
    firstAt: instant("first_at").notNull(),
    lastAt: instant("last_at").notNull(),
    ...tally,
  },
  (t) => [primaryKey({ columns: [t.task, t.release] })],
);

/** The statements and hosts that the keys of `spent` stand for. */
export const timeName = signalbox.table("time_name", {
  key: text("key").primaryKey(),
  name: text("name").notNull(),
  seenAt: instant("seen_at").notNull(),
});
