import { sql } from "drizzle-orm";
import { doublePrecision, integer, primaryKey, text } from "drizzle-orm/pg-core";
import type { Bulk, BulkAction, BulkTargetName } from "../../lib/server/bulk/model/api";
import { instant, int8, json, partialIndex, serial8, signalbox } from "../columns";

/** An action on many rows, which any console carries forward. */
export const bulk = signalbox.table(
  "bulk",
  {
    id: serial8("id").primaryKey(),
    target: text("target").$type<BulkTargetName>().notNull(),
    action: text("action").$type<BulkAction>().notNull(),
    /** Both as they were sent. */
    filter: json("filter").$type<Record<string, unknown>>().notNull(),
    options: json("options").$type<Record<string, unknown>>().notNull(),
    perSecond: doublePrecision("per_second"),
    actor: text("actor").notNull(),
    /** The key of the analyst who started it, if one did. */
    analyst: text("analyst"),
    state: text("state").$type<Bulk["state"]>().notNull().default("running"),
    total: integer("total").notNull().default(0),
    done: integer("done").notNull().default(0),
    skipped: integer("skipped").notNull().default(0),
    /** Rows that fitted at the start, and were not in its plan. */
    later: integer("later").notNull().default(0),
    /** Running work items that were killed with their parents. */
    workItems: integer("work_items").notNull().default(0),
    /** Rows counted as done that a node has yet to act on. */
    asked: int8("asked")
      .array()
      .notNull()
      .default(sql`'{}'`),
    /** Batches that have failed in a row, and the last one's error. */
    faults: integer("faults").notNull().default(0),
    error: text("error"),
    startedAt: instant("started_at").notNull().defaultNow(),
    nextAt: instant("next_at").notNull().defaultNow(),
    finishedAt: instant("finished_at"),
  },
  (t) => [partialIndex("bulk_running", [t.nextAt], sql`state = 'running'`)],
);

/** What matched when the action started, and has not been dealt with yet. */
export const bulkBatch = signalbox.table(
  "bulk_batch",
  {
    bulkId: int8("bulk_id")
      .notNull()
      .references(() => bulk.id, { onDelete: "cascade" }),
    number: integer("number").notNull(),
    ids: int8("ids").array().notNull(),
  },
  (t) => [primaryKey({ columns: [t.bulkId, t.number] })],
);
