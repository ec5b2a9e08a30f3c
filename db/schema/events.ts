import { sql } from "drizzle-orm";
import { boolean, index, integer, primaryKey, text, uuid } from "drizzle-orm/pg-core";
import type {
  CollectorKind,
  CollectorStatus,
  DropCause,
  FlushReason,
} from "../../lib/features/events/model/collector";
import { instant, int8, json, partialIndex, serial8, signalbox } from "../columns";

/** Each collector as it last reported itself. It makes its own id, so that it can work before it has a database. */
export const collector = signalbox.table("collector", {
  id: uuid("id").primaryKey(),
  name: text("name").notNull(),
  kind: text("kind").$type<CollectorKind>().notNull(),
  stopped: boolean("stopped").notNull(),
  reportedAt: instant("reported_at").notNull(),
  /** When it last had news, and not just a heartbeat. */
  changedAt: instant("changed_at").notNull(),
  /** Events that came before this time are to be flushed now. */
  flushAskedAt: instant("flush_asked_at"),
  /** It knows the fate of its flushes below this number, so their rows are no longer needed as guards. */
  settledBelow: int8("settled_below").notNull(),
  status: json("status").$type<CollectorStatus>().notNull(),
});

export const eventDrop = signalbox.table(
  "event_drop",
  {
    collectorId: uuid("collector_id").notNull(),
    cause: text("cause").$type<DropCause>().notNull(),
    count: int8("count").notNull(),
    /** Of the latest. */
    at: instant("at").notNull(),
    detail: text("detail"),
  },
  (t) => [primaryKey({ columns: [t.collectorId, t.cause] })],
);

/** A flush and its fate. Its key is what keeps a retry from storing it twice, also after it has been moved. */
export const eventFlush = signalbox.table(
  "event_flush",
  {
    collectorId: uuid("collector_id").notNull(),
    number: int8("number").notNull(),
    at: instant("at").notNull(),
    reason: text("reason").$type<FlushReason>().notNull(),
    count: integer("count").notNull(),
    dropped: boolean("dropped").notNull(),
    oldestAt: instant("oldest_at"),
    movedAt: instant("moved_at"),
    /** Of each event that the event table refused, the time in its line. That tells whose it was. */
    refused: int8("refused").array(),
  },
  (t) => [primaryKey({ columns: [t.collectorId, t.number] }), index("event_flush_moved").on(t.movedAt)],
);

/** One row to a flush, so that staging an event costs a copy of its bytes and no more. */
export const eventStaging = signalbox.table("event_staging", {
  id: serial8("id").primaryKey(),
  collectorId: uuid("collector_id").notNull(),
  collector: text("collector").notNull(),
  number: int8("number").notNull(),
  count: integer("count").notNull(),
  /** The moment that the times in `lines` count from. */
  origin: instant("origin").notNull(),
  oldestAt: instant("oldest_at").notNull(),
  newestAt: instant("newest_at").notNull(),
  /** As lib/features/events/event-line.ts writes them. */
  lines: text("lines").notNull(),
});

/** Partitioned by the day of `at`. */
export const event = signalbox.table(
  "event",
  {
    id: serial8("id").notNull(),
    at: instant("at").notNull(),
    storedAt: instant("stored_at").notNull(),
    jobId: int8("job_id"),
    attempt: integer("attempt"),
    bytes: integer("bytes").notNull(),
    name: text("name").notNull(),
    collector: text("collector").notNull(),
    data: json("data").notNull(),
  },
  (t) => [
    primaryKey({ name: "event_pkey", columns: [t.at, t.id] }),
    // Names are only compared for equality, and bytes compare faster than a locale does.
    index("event_name").on(t.name.op("text_pattern_ops"), t.at, t.id),
    partialIndex("event_job", [t.jobId, t.at, t.id], sql`job_id is not null`),
  ],
);

/** How many events of a name were tracked in a minute. */
export const eventStat = signalbox.table(
  "event_stat",
  { at: instant("at").notNull(), name: text("name").notNull(), count: int8("count").notNull() },
  (t) => [primaryKey({ columns: [t.at, t.name] })],
);
