import { index, text } from "drizzle-orm/pg-core";
import { instant, json, serial8, signalbox } from "../columns";

/** One row for each action taken through a console. */
export const audit = signalbox.table(
  "audit",
  {
    id: serial8("id").primaryKey(),
    at: instant("at").notNull().defaultNow(),
    actor: text("actor").notNull(),
    /** `<kind>.<verb>` */
    action: text("action").notNull(),
    target: text("target"),
    detail: json("detail").$type<Record<string, unknown>>().notNull(),
    /** The fields that the action changed. Null before a creation, after a removal, and if it changed none. */
    before: json("before").$type<Record<string, unknown>>(),
    after: json("after").$type<Record<string, unknown>>(),
  },
  (t) => [index("audit_action").on(t.action, t.at), index("audit_target").on(t.target)],
);
