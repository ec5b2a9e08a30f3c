import { sql } from "drizzle-orm";
import { bigint, boolean, index, integer, primaryKey, text, uniqueIndex, uuid } from "drizzle-orm/pg-core";
import type { Destination } from "../../lib/destinations/model";
import type { Refusal } from "../../lib/destinations/model/declaration";
import type { KeptDays } from "../../lib/features/subscriptions/model/cron/timing";
import type { RowValues } from "../../lib/features/subscriptions/model/for-each";
import type { ForEach } from "../../lib/features/subscriptions/model/input";
import type { CatchUp, DeliveryOrigin, DeliveryState, OnHoliday } from "../../lib/model/delivery-states";
import type { Format } from "../../lib/model/rows";
import { bytea, instant, int8, json, jsonb, partialIndex, serial8, signalbox } from "../columns";
import { calendar, sharedSchedule } from "./calendars";

export const subscription = signalbox.table(
  "subscription",
  {
    id: serial8("id").primaryKey(),
    name: text("name").notNull(),
    /** One of the config's `schedules`. Those have no destination, and names of their own. */
    declared: boolean("declared").notNull().default(false),
    /** When a node last had it in its config. */
    declaredAt: instant("declared_at"),
    /** When it was found to have left the config. It stays until someone removes it, or a node has it again. */
    droppedAt: instant("dropped_at"),
    cron: text("cron").notNull(),
    timezone: text("timezone").notNull(),
    task: text("task").notNull(),
    params: json("params").notNull(),
    destination: json("destination").$type<Destination>(),
    /** The destination's URL, addresses or path, so that a search parses no JSON. */
    target: text("target"),
    /** Apart from `destination`, so that no read shows it by accident. */
    secret: text("secret"),
    /** The environment variable that holds the secret, in place of `secret`. */
    secretEnv: text("secret_env"),
    /** By which an editor can tell that the secret is still the one that it started from. */
    secretChangedAt: instant("secret_changed_at"),
    catchUp: text("catch_up").$type<CatchUp>().notNull(),
    skipOverlap: boolean("skip_overlap").notNull(),
    spreadMs: integer("spread_ms").notNull(),
    /** Its own stable place within the spread. */
    offsetMs: integer("offset_ms").notNull(),
    deadlineMs: bigint("deadline_ms", { mode: "number" }).notNull(),
    /** Of a report that gives rows. */
    format: text("format").$type<Format>().notNull().default("csv"),
    skipEmpty: boolean("skip_empty").notNull().default(true),
    /** The report whose rows each make a delivery. */
    forEach: json("for_each").$type<ForEach>(),
    /** How many rows its list had when it last ran. */
    listedRows: integer("listed_rows"),
    calendar: text("calendar").references(() => calendar.name),
    onHoliday: text("on_holiday").$type<OnHoliday>().notNull().default("skip"),
    /** An instant in ISO 8601, or a date in its zone. */
    startAt: text("start_at"),
    endAt: text("end_at"),
    /** The runs that a change of calendar would have lost or doubled, and so has not moved. */
    keptDays: json("kept_days").$type<KeptDays>(),
    /** The shared schedule that it follows, of which `cron`, `timezone`, `calendar` and `onHoliday` are then copies. */
    schedule: text("schedule").references(() => sharedSchedule.name),
    /** It is paused only because its shared schedule is. */
    pausedWithSchedule: boolean("paused_with_schedule").notNull().default(false),
    /** The address that is told of failed and missed deliveries. */
    owner: text("owner"),
    pausedAt: instant("paused_at"),
    pausedBy: text("paused_by"),
    /** The first occurrence that has no record yet. Null while paused, once ended, or when stopped by a `problem`. */
    nextDueAt: instant("next_due_at"),
    problem: text("problem"),
    createdAt: instant("created_at").notNull().defaultNow(),
    updatedAt: instant("updated_at").notNull().defaultNow(),
  },
  (t) => [
    uniqueIndex("subscription_name").on(t.name, t.declared),
    index("subscription_due").on(t.nextDueAt),
    partialIndex("subscription_declared", [t.id], sql`declared`),
  ],
);

/** The analyst whose a subscription is. It has no foreign key, since it also decides who reads a deleted one's deliveries. */
export const ownership = signalbox.table(
  "ownership",
  {
    subscriptionId: int8("subscription_id").primaryKey(),
    /** By `analystKey`. */
    analyst: text("analyst").notNull(),
  },
  (t) => [index("ownership_analyst").on(t.analyst, t.subscriptionId)],
);

/** One occurrence of a subscription, or one row of it. It has no foreign key, since it outlives the subscription. */
export const delivery = signalbox.table(
  "delivery",
  {
    id: serial8("id").primaryKey(),
    subscriptionId: int8("subscription_id").notNull(),
    name: text("name").notNull(),
    dueAt: instant("due_at").notNull(),
    /** The time that its cron gave, if a day off moved it. Its report is for that time. */
    movedFrom: instant("moved_from"),
    /** Undelivered after this, it is late. */
    lateAt: instant("late_at").notNull(),
    origin: text("origin").$type<DeliveryOrigin>().notNull(),
    state: text("state").$type<DeliveryState>().notNull(),
    /** A short word to group faults by. A pending delivery has one while its send is being retried. */
    cause: text("cause"),
    error: text("error"),
    /** Its latest job. */
    jobId: int8("job_id"),
    /** Part of a backlog that runs in order: it gets its job when those before it have ended, or wait to resend. */
    inBacklog: boolean("in_turn").notNull().default(false),
    /** Its place in its occurrence's list. The occurrence's own record becomes row 1. */
    rowNumber: integer("row_number").notNull().default(1),
    /** Null unless it is a row. */
    rowValues: json("row_values").$type<RowValues>(),
    /** What the row lays over the subscription's params, and over its destination's target. */
    rowParams: jsonb("row_params"),
    rowTo: text("row_to"),
    /** The `rowSource` that it was listed for. Null if the row is bad. */
    rowSource: bytea("row_source"),
    /** Its job runs the subscription's list, and not its report. Several rows may wait for one such job. */
    listing: boolean("listing").notNull().default(false),
    /** The webhook id and the Message-ID. Random, so that two databases never give a receiver the same one. */
    messageId: uuid("message_id").notNull().defaultRandom(),
    /** When the destination took it. From then on no retry sends it again. */
    sentAt: instant("sent_at"),
    /** The URL, addresses or path of the latest send. */
    sentTo: text("sent_to"),
    /** The addresses that have the mail. */
    accepted: json("accepted").$type<string[]>(),
    refused: json("refused").$type<Refusal[]>(),
    /** While its send is being retried, and `deliveries.retries` is not set: a fault after this is the last. */
    retryUntil: instant("retry_until"),
    /** Of one that a pause has stopped: a resume before this takes it up again. Any resume clears it. */
    resumeUntil: instant("resume_until"),
    reruns: integer("reruns").notNull().default(0),
    rerunAt: instant("rerun_at"),
    /** The bulk action that last reran it. */
    bulkId: int8("bulk_id"),
    /** An operator has chosen to leave it unsent, so no finding reports it. A rerun takes that back. */
    dismissed: boolean("dismissed").notNull().default(false),
    createdAt: instant("created_at").notNull().defaultNow(),
    finishedAt: instant("finished_at"),
  },
  (t) => [
    uniqueIndex("delivery_row").on(t.subscriptionId, t.dueAt, t.rowNumber),
    partialIndex("delivery_rerun", [t.subscriptionId, t.rerunAt], sql`rerun_at is not null`),
    partialIndex("delivery_listing", [t.jobId], sql`listing and state = 'pending'`),
    partialIndex(
      "delivery_undelivered_rows",
      [t.subscriptionId, t.dueAt, t.state],
      sql`row_values is not null and state in ('pending', 'failed', 'missed')`,
    ),
    index("delivery_due").on(t.dueAt, t.id),
    partialIndex("delivery_undelivered", [t.state, t.dueAt, t.id], sql`state <> 'delivered'`),
    partialIndex("delivery_pending", [t.inBacklog, t.subscriptionId, t.dueAt], sql`state = 'pending'`),
    index("delivery_finished").on(t.finishedAt),
    partialIndex("delivery_late", [t.lateAt], sql`state = 'pending'`),
    partialIndex(
      "delivery_reported",
      [t.state, t.finishedAt],
      sql`state in ('failed', 'missed') and not dismissed`,
    ),
    partialIndex("delivery_bulk", [t.bulkId], sql`bulk_id is not null`),
  ],
);

/** What a delivery's task rendered. It is kept so that a retry or a rerun sends the same bytes. */
export const report = signalbox.table("report", {
  deliveryId: int8("delivery_id")
    .primaryKey()
    .references(() => delivery.id, { onDelete: "cascade" }),
  filename: text("filename").notNull(),
  contentType: text("content_type").notNull(),
  /** Null if it is stored in pieces. */
  body: bytea("body"),
  /** `signalbox.report_source` of the task and params that made it. Null if an earlier release did. */
  source: bytea("source"),
  /** Null unless it was written from rows. */
  format: text("format").$type<Format>(),
  createdAt: instant("created_at").notNull().defaultNow(),
  /** Of one that is stored in pieces: whose they are, and their length together. */
  render: uuid("render"),
  bytes: integer("bytes"),
});

/** Part of a large report. Each is compressed by itself, so the report can be written and read a piece at a time. */
export const reportPiece = signalbox.table(
  "report_piece",
  {
    deliveryId: int8("delivery_id")
      .notNull()
      .references(() => delivery.id, { onDelete: "cascade" }),
    /** Random for each run of the task, so that the pieces of two runs never mix. */
    render: uuid("render").notNull(),
    /** How many bytes of the report come before it. */
    start: integer("start").notNull(),
    body: bytea("body").notNull(),
  },
  (t) => [primaryKey({ columns: [t.deliveryId, t.render, t.start] })],
);

/** For each subscription, the span of the occurrences that ran and whose records have expired. A trigger keeps it. */
export const expiredDeliveries = signalbox.table("expired_deliveries", {
  subscriptionId: int8("subscription_id").primaryKey(),
  name: text("name").notNull(),
  firstDueAt: instant("first_due_at").notNull(),
  lastDueAt: instant("last_due_at").notNull(),
});

/** Which report each file under `deliveries.file.root` holds, so that an older one never replaces it. */
export const writtenFile = signalbox.table(
  "written_file",
  {
    /** The SHA-256 of its path from the root, which may be too long for an index. */
    pathHash: bytea("path_hash").primaryKey(),
    dueAt: instant("due_at").notNull(),
    writtenAt: instant("written_at").notNull().defaultNow(),
    /** Whose delivery wrote it last. Null if an earlier release did. */
    subscriptionId: int8("subscription_id"),
    /** That delivery, if it was for a row of a data-driven subscription. */
    rowDeliveryId: int8("row_delivery_id"),
  },
  (t) => [index("written_file_age").on(t.writtenAt)],
);
