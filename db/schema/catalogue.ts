import { primaryKey, text } from "drizzle-orm/pg-core";
import { instant, jsonb, serial8, signalbox } from "../columns";

/** The config's data as last published. Entries are never removed: jobs may outlive their task's code. */
export const catalogue = signalbox.table(
  "catalogue",
  {
    kind: text("kind").$type<"task" | "queue" | "pool" | "engine">().notNull(),
    name: text("name").notNull(),
    settings: jsonb("settings").notNull(),
    codeVersion: text("code_version").notNull(),
    /** Orders the entries by when they were first published. */
    position: serial8("position"),
  },
  (t) => [primaryKey({ columns: [t.kind, t.name] })],
);

/** What operators have changed. It is apart from the catalogue, so that it outlives restarts and deploys. */
export const override = signalbox.table(
  "override",
  {
    kind: text("kind").$type<"task" | "queue" | "pool" | "engine" | "node">().notNull(),
    name: text("name").notNull(),
    setting: text("setting").notNull(),
    value: jsonb("value"),
    changedBy: text("changed_by").notNull(),
    changedAt: instant("changed_at").notNull().defaultNow(),
  },
  (t) => [primaryKey({ columns: [t.kind, t.name, t.setting] })],
);

/** Each change of code version or of `release`. One that has no `release` goes by its code version. */
export const deploy = signalbox.table("deploy", {
  id: serial8("id").primaryKey(),
  codeVersion: text("code_version").notNull(),
  release: text("release"),
  at: instant("at").notNull().defaultNow(),
});
