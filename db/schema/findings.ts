import { sql } from "drizzle-orm";
import { boolean, index, text, uniqueIndex } from "drizzle-orm/pg-core";
import type {
  AppliedRemedy,
  Evidence,
  FindingKind,
  Severity,
  Subject,
} from "../../lib/features/findings/model/api";
import type { Offer } from "../../lib/features/findings/model/remedy";
import type { WorstMoment } from "../../lib/features/findings/model/worst-moment";
import { instant, int8, json, serial8, signalbox } from "../columns";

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
  },
  (t) => [
    uniqueIndex("finding_open")
      .on(t.cause)
      .where(sql`closed_at is null`),
    index("finding_closed").on(t.closedAt),
  ],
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
