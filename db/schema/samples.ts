import { doublePrecision, integer, primaryKey, text } from "drizzle-orm/pg-core";
import { instant, signalbox } from "../columns";

export const QUEUE_SAMPLE_SECONDS = 5;

/** Each queue's backlog at a moment. Statistics of finished jobs go quiet in a stall; these do not. */
export const queueSample = signalbox.table(
  "queue_sample",
  {
    at: instant("at").notNull(),
    /** Every moment has a row with an empty name for all queues together. Idle queues have no row. */
    queue: text("queue").notNull(),
    /** Due jobs that have not started, and their ages. */
    waiting: integer("waiting").notNull(),
    meanAgeMs: doublePrecision("mean_age_ms").notNull(),
    oldestAgeMs: doublePrecision("oldest_age_ms").notNull(),
    running: integer("running").notNull(),
  },
  (t) => [primaryKey({ columns: [t.at, t.queue] })],
);

/** `queue_sample` in each of the tiers of lib/features/look-back/rollups/tiers.ts. */
export const queueRollup = signalbox.table(
  "queue_rollup",
  {
    at: instant("at").notNull(),
    seconds: integer("seconds").notNull(),
    queue: text("queue").notNull(),
    samples: integer("samples").notNull(),
    /** Divide it by the samples of all queues together, since an idle queue is not sampled. */
    meanAgeSumMs: doublePrecision("mean_age_sum_ms").notNull(),
    /** These three are the highest sampled. */
    waiting: integer("waiting").notNull(),
    running: integer("running").notNull(),
    oldestAgeMs: doublePrecision("oldest_age_ms").notNull(),
  },
  (t) => [primaryKey({ columns: [t.seconds, t.at, t.queue] })],
);
