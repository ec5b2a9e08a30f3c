import { doublePrecision, index, integer, primaryKey, text } from "drizzle-orm/pg-core";
import type { Histogram } from "../../lib/model/histogram";
import { instant, int8, jsonb, signalbox } from "../columns";

export const TASK_STAT_SECONDS = 10;

/** The attempts that ended on one node in ten seconds. Each node rewrites its own rows, so none contend. */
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
    busyMs: doublePrecision("busy_ms").notNull(),
    durations: jsonb("durations").$type<Histogram>().notNull(),
    /** From due to started. */
    waits: jsonb("waits").$type<Histogram>().notNull(),
  },
  (t) => [
    primaryKey({ columns: [t.at, t.nodeId, t.queue, t.task, t.rule] }),
    index("task_stat_rule").on(t.rule, t.at),
  ],
);
