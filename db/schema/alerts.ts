import { sql } from "drizzle-orm";
import { boolean, index, integer, primaryKey, text, uniqueIndex, uuid } from "drizzle-orm/pg-core";
import type { Alert } from "../../lib/features/alerts/model/api";
import type { AlertSettings, Channel } from "../../lib/features/alerts/model/config";
import { instant, int8, json, jsonb, partialIndex, serial8, signalbox } from "../columns";

/** One row: the `alerts` config as last published, less its channels. It holds no secret. */
export const alertSettings = signalbox.table("alert_settings", {
  single: boolean("single").primaryKey().default(true),
  settings: jsonb("settings").$type<AlertSettings>().notNull(),
  /** When a process last set out to ping the heartbeat URL, and why the latest ping failed. */
  heartbeatAt: instant("heartbeat_at"),
  heartbeatError: text("heartbeat_error"),
});

export const alertChannel = signalbox.table("alert_channel", {
  name: text("name").primaryKey(),
  /** A channel of the config names its secrets. One added in the console holds them, so no read returns this. */
  definition: jsonb("definition").$type<Channel>().notNull(),
  /** Null for a channel of the config. */
  addedBy: text("added_by"),
  addedAt: instant("added_at").notNull().defaultNow(),
  /** Of its latest send, tests included. */
  triedAt: instant("tried_at"),
  error: text("error"),
});

/** The outbox. Its unique key is what makes an alert go once, however many processes notice the finding. */
export const alert = signalbox.table(
  "alert",
  {
    id: serial8("id").primaryKey(),
    findingId: int8("finding_id").notNull(),
    channel: text("channel")
      .notNull()
      .references(() => alertChannel.name, { onDelete: "cascade" }),
    event: text("event").$type<"opened" | "closed">().notNull(),
    /** The webhook id and the Message-ID, the same for every try. */
    messageId: uuid("message_id").notNull().defaultRandom(),
    content: json("content").$type<Alert>().notNull(),
    state: text("state").$type<"pending" | "sent" | "failed">().notNull().default("pending"),
    /** Raised by each claim, which guards the outcome. */
    tries: integer("tries").notNull().default(0),
    /** A claim moves it on, so another process takes over from one that dies in mid-send. */
    dueAt: instant("due_at").notNull().defaultNow(),
    /** The addresses that have the mail. */
    accepted: json("accepted").$type<string[]>(),
    createdAt: instant("created_at").notNull().defaultNow(),
  },
  (t) => [
    uniqueIndex("alert_once").on(t.findingId, t.channel, t.event),
    partialIndex("alert_pending", [t.channel, t.id], sql`state = 'pending'`),
  ],
);

/** An environment variable that a process needs for alerts and lacks, as it last reported. */
export const alertMissingVariable = signalbox.table(
  "alert_missing_variable",
  {
    process: text("process").notNull(),
    variable: text("variable").notNull(),
    reportedAt: instant("reported_at").notNull(),
  },
  (t) => [primaryKey({ columns: [t.process, t.variable] })],
);

/** Each time that a guard acted. The row is written first, so that no second process acts too. */
export const guardRun = signalbox.table(
  "guard_run",
  {
    guard: text("guard").notNull(),
    findingId: int8("finding_id").notNull(),
    /** The finding's. The cool-down holds for each. */
    cause: text("cause").notNull(),
    at: instant("at").notNull().defaultNow(),
    /** What the remedy did, or else why it could not. Neither while it runs. */
    message: text("message"),
    error: text("error"),
  },
  (t) => [primaryKey({ columns: [t.findingId, t.guard] }), index("guard_run_latest").on(t.guard, t.at)],
);
