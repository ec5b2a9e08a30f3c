import { boolean, integer, primaryKey, text, uniqueIndex } from "drizzle-orm/pg-core";
import type { Param } from "../../lib/features/reports/model/params";
import { instant, int8, json, serial8, signalbox } from "../columns";

/** A report that was saved in the console. Subscriptions refer to it by its name, and jobs by its id. */
export const savedReport = signalbox.table(
  "saved_report",
  {
    id: serial8("id").primaryKey(),
    name: text("name").notNull(),
    /** The newest. */
    version: integer("version").notNull(),
  },
  (t) => [uniqueIndex("saved_report_name").on(t.name)],
);

/** A version is never changed. */
export const reportVersion = signalbox.table(
  "report_version",
  {
    reportId: int8("report_id").notNull(),
    version: integer("version").notNull(),
    name: text("name").notNull(),
    description: text("description").notNull(),
    sql: text("sql").notNull(),
    params: json("params").$type<Param[]>().notNull(),
    note: text("note"),
    savedBy: text("saved_by").notNull(),
    savedAt: instant("saved_at").notNull().defaultNow(),
  },
  (t) => [primaryKey({ name: "report_version_pkey", columns: [t.reportId, t.version] })],
);

/** One row: what a node last found of the role of `savedReports`. */
export const reportRole = signalbox.table("report_role", {
  id: boolean("id").primaryKey(),
  role: text("role"),
  problem: text("problem"),
});

/** What a console has asked of a worker, and the reply. It is deleted once that has been read. */
export const reportPreview = signalbox.table("report_preview", {
  id: serial8("id").primaryKey(),
  jobId: int8("job_id").notNull(),
  request: json("request").notNull(),
  reply: json("reply"),
  askedAt: instant("asked_at").notNull().defaultNow(),
});
