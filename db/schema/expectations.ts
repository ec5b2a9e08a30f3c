import { boolean, primaryKey, text } from "drizzle-orm/pg-core";
import type { ExpectSettings } from "../../lib/model/config/expect";
import { instant, int8, jsonb, signalbox } from "../columns";

/** Each application that shares the database, by the config that it published last. */
export const application = signalbox.table("application", {
  id: int8("id").primaryKey(),
  /** Such as `task load`, `check-in backup` and `schedule Nightly`. */
  names: text("names").array().notNull(),
});

/** A task's `expect`, or one of the config's `checkIns`, and how it stands. */
export const expectation = signalbox.table(
  "expectation",
  {
    kind: text("kind").$type<"task" | "check-in">().notNull(),
    name: text("name").notNull(),
    expect: jsonb("expect").$type<ExpectSettings>().notNull(),
    /** The application that declared it last, which alone can undeclare it. */
    applicationId: int8("application_id").notNull(),
    /** That application's latest config has it. Otherwise it holds only while a live node's does. */
    declared: boolean("declared").notNull(),
    /** Nothing is owed for the time before this: when it was added or changed, or a run was skipped. */
    countsFrom: instant("counts_from").notNull(),
    /** The last success that is known. A task's is brought up to date only when it looks overdue. */
    metAt: instant("met_at"),
    /** Of a task that stays overdue: its history has no completion between `met_at` and this. */
    searchedTo: instant("searched_to"),

    // The last check-in.
    reportedAt: instant("reported_at"),
    reportedBy: text("reported_by"),
    status: text("status").$type<"ok" | "failed">(),
    message: text("message"),
  },
  (t) => [primaryKey({ columns: [t.kind, t.name] })],
);
