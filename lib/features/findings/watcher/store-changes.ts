import { eq } from "drizzle-orm";
import type postgres from "postgres";
import { orm } from "../../../../db/orm";
import { finding as table } from "../../../../db/schema/findings";
import { readLastDeploy } from "../../../config/deploys";
import { reachOf, widenReach } from "../leftovers/reach";
import type { FindingEvent } from "../listeners";
import type { WorstMoment } from "../model/worst-moment";
import type { StoredFinding } from "../stored-finding";
import { asOf, worseOf } from "../worst-moment";
import type { Change } from "./plan-changes";
import type { Detection } from "./run-detectors";

export interface Notice {
  type: FindingEvent["type"];
  id: string;
}

type Seen = Omit<typeof table.$inferInsert, "cause" | "openedAt" | "applied">;

/** A finding that an earlier release opened has only what it last said. */
function worstSoFar(finding: StoredFinding): WorstMoment {
  const { worst, kind, severity, subject, summary, evidence, seenAt } = finding;
  const at = seenAt.getTime();
  return worst ?? { kind, severity, subject, summary, evidence, at, since: at, extent: [] };
}

function columnsOf(detection: Detection, now: Date, kept: WorstMoment | null): Seen {
  const { kind, severity, subject, evidence, remedies, explains = [], harm = { extent: [] } } = detection;
  // It may quote a user's error, and `text` holds no NUL.
  const summary = detection.summary.replaceAll("\0", "\uFFFD");
  const said = { kind, severity, subject, summary, evidence };
  const worst = worseOf(kept, { ...said, ...harm, at: now.getTime() });
  return { ...said, remedies, explains, worst, seenAt: now, clearingSince: null };
}

/** Returns what the listeners are to be told, if anything. */
export async function storeChange(
  tx: postgres.TransactionSql,
  change: Change,
  now: Date,
): Promise<Notice | undefined> {
  if (change.type === "open") {
    const { detection } = change;
    const [release, reach] = [(await readLastDeploy(tx))?.release, widenReach(null, detection, now)];
    const [row] = await orm(tx)
      .insert(table)
      .values({
        ...columnsOf(detection, now, null),
        cause: detection.cause,
        openedAt: now,
        applied: [],
        release,
        reach,
      })
      .returning({ id: table.id });
    return row && { type: "opened", id: row.id };
  }
  const { id, severity } = change.finding;
  const worst = worstSoFar(change.finding);
  const set = (values: Partial<typeof table.$inferInsert>): Promise<unknown> =>
    orm(tx).update(table).set(values).where(eq(table.id, id));

  if (change.type !== "update") {
    const closes = change.type === "close";
    await set(
      closes
        ? { ...asOf(worst), worst: null, closedAt: now, gathered: change.gathered, unsettled: true }
        : { clearingSince: now },
    );
    return closes ? { type: "closed", id } : undefined;
  }
  const escalated = severity === "warning" && change.detection.severity === "critical";
  await set({
    ...columnsOf(change.detection, now, worst),
    reach: widenReach(reachOf(change.finding), change.detection, now),
    // Severity never falls, so that a cause on the boundary alerts once.
    ...(escalated ? { escalatedAt: now, acknowledgedBy: null, acknowledgedAt: null } : { severity }),
  });
  return escalated ? { type: "escalated", id } : undefined;
}

/** Removes the mutes that have run out, and returns the open findings that they were on. */
export function endMutes(tx: postgres.TransactionSql): Promise<Notice[]> {
  return tx<Notice[]>`
    with ended as (delete from signalbox.finding_mute where until <= now() returning cause)
    select 'unmuted' as type, id from signalbox.finding join ended using (cause) where closed_at is null`;
}
