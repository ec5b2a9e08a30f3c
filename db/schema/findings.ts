import { sql } from "drizzle-orm";
import { boolean, index, primaryKey, text, uniqueIndex } from "drizzle-orm/pg-core";
import type {
  AppliedRemedy,
  Evidence,
  FindingKind,
  Severity,
  Subject,
} from "../../lib/features/findings/model/api";
import type { Gathered, Stop, WholeReach } from "../../lib/features/findings/model/reach";
import type { Offer } from "../../lib/features/findings/model/remedy";
import type { WorstMoment } from "../../lib/features/findings/model/worst-moment";
import type { BulkTargetName } from "../../lib/server/bulk/model/api";
import { instant, int8, json, partialIndex, serial8, signalbox } from "../columns";

/** Open findings as they were last seen, and closed ones as they were at their worst. */
export const finding = signalbox.table(
  "finding",
  {
    id: serial8("id").primaryKey(),
    cause: text("cause").notNull(),
    kind: text("kind").$type<FindingKind>().notNull(),
    severity: text("severity").$type<Severity>().notNull(),
    subject: json("subject").$type<Subject>().notNull(),
    summary: text("summary").notNull(),
    evidence: json("evidence").$type<Evidence>().notNull(),
    remedies: json("remedies").$type<Offer[]>().notNull(),
    /** What it accounts for, so that other detectors leave that alone. */
    explains: json("explains").$type<Subject[]>().notNull(),
    /** Kept while it is open. Its closing moves this into the columns above. */
    worst: json("worst").$type<WorstMoment>(),
    openedAt: instant("opened_at").notNull(),
    seenAt: instant("seen_at").notNull(),
    clearingSince: instant("clearing_since"),
    closedAt: instant("closed_at"),
    acknowledgedBy: text("acknowledged_by"),
    acknowledgedAt: instant("acknowledged_at"),
    applied: json("applied").$type<AppliedRemedy[]>().notNull(),
    /** That of the last deploy before it opened. */
    release: text("release"),
    escalatedAt: instant("escalated_at"),
    reach: json("reach").$type<WholeReach>(),
    /** Apart from `reach`, since remedies write this while the watcher writes that. */
    stops: json("stops").$type<Stop[]>(),
    gathered: json("gathered").$type<Gathered>(),
    /** It has closed, and may have something left over. */
    unsettled: boolean("unsettled").notNull().default(false),
  },
  (t) => [
    uniqueIndex("finding_open")
      .on(t.cause)
      .where(sql`closed_at is null`),
    index("finding_closed").on(t.closedAt),
    partialIndex("finding_unsettled", [t.id], sql`unsettled`),
  ],
);

/**
 * A job or delivery that a closed finding has harmed. Every read looks up what has become of it, and the watcher
 * removes those that have been seen to.
 */
export const leftover = signalbox.table(
  "leftover",
  {
    target: text("target").$type<BulkTargetName>().notNull(),
    findingId: int8("finding_id").notNull(),
    id: int8("id").notNull(),
    /** When it ended, or while it is under way a time before that. It tells which days of history to read. */
    at: instant("at").notNull(),
    underWay: boolean("under_way").notNull(),
  },
  (t) => [
    primaryKey({ columns: [t.findingId, t.target, t.id] }),
    index("leftover_ended_first").on(t.findingId, t.target, t.underWay, t.id),
  ],
);

/** A job that an operator has chosen not to rerun, so no finding counts it. */
export const dismissedJob = signalbox.table(
  "dismissed_job",
  { id: int8("id").primaryKey(), at: instant("at").notNull().defaultNow() },
  (t) => [index("dismissed_job_age").on(t.at)],
);

/** By cause, so that a mute outlasts the finding on which it was set. */
export const findingMute = signalbox.table("finding_mute", {
  cause: text("cause").primaryKey(),
  until: instant("until").notNull(),
  mutedBy: text("muted_by").notNull(),
});

/** One row. Whichever process first finds `nextAt` past runs the detectors. `turn` counts the passes. */
export const findingWatch = signalbox.table("finding_watch", {
  only: boolean("only_row").primaryKey().default(true),
  turn: int8("turn").notNull(),
  nextAt: instant("next_at").notNull(),
  /** What one pass hands to the next. */
  state: json("state").notNull(),
  /** When a pass last wrote to a finding, for the stream. */
  changedAt: instant("changed_at"),
});
