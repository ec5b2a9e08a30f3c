import { and, eq, sql as fragment, getTableColumns, gt, isNull, type SQL } from "drizzle-orm";
import type { Queryable } from "../../../db/connection";
import { orm } from "../../../db/orm";
import { finding, findingMute } from "../../../db/schema/findings";
import { SignalboxError } from "../../model/errors";
import { pick } from "../../model/pick";
import { withoutUserData } from "./mask-finding";
import type { Finding, Remedy } from "./model/api";
import type { Offer } from "./model/remedy";
import { asOf } from "./worst-moment";

export type StoredFinding = typeof finding.$inferSelect & { mutedUntil: Date | null; mutedBy: string | null };

export function selectFindings(
  sql: Queryable,
  where: SQL | undefined,
  order: SQL[] = [],
  limit = 10_000,
): Promise<StoredFinding[]> {
  return orm(sql)
    .select({ ...getTableColumns(finding), mutedUntil: findingMute.until, mutedBy: findingMute.mutedBy })
    .from(finding)
    .leftJoin(findingMute, and(eq(findingMute.cause, finding.cause), gt(findingMute.until, fragment`now()`)))
    .where(where)
    .orderBy(...order)
    .limit(limit);
}

export function readOpenFindings(sql: Queryable): Promise<StoredFinding[]> {
  return selectFindings(sql, isNull(finding.closedAt));
}

export async function readFinding(sql: Queryable, id: string): Promise<StoredFinding> {
  const [row] = await selectFindings(sql, eq(finding.id, id));
  if (!row) throw new SignalboxError("not_found", `There is no finding ${id}.`);
  return row;
}

export function toRemedy({ id, label, preview, steps, destructive = false, href }: Offer): Remedy {
  return { id, type: steps ? "action" : "advice", label, preview, destructive, href: href ?? null };
}

/** While its cause lasts a finding tells of the present, and from then on of its worst moment. `withLeftovers` adds those. */
export function toFinding(stored: StoredFinding): Finding {
  const told = stored.clearingSince && stored.worst ? { ...stored, ...asOf(stored.worst) } : stored;
  // An earlier release may have stored it.
  const row = withoutUserData(told);
  const { id, kind, acknowledgedAt } = row;
  return {
    id,
    kind,
    state: row.closedAt ? "closed" : "open",
    ...pick(row, ["severity", "cause", "subject", "summary", "evidence", "release"]),
    remedies: row.closedAt ? [] : row.remedies.map(toRemedy),
    leftovers: null,
    runbook: `/runbook#${kind}`,
    openedAt: row.openedAt.toISOString(),
    escalatedAt: row.escalatedAt?.toISOString() ?? null,
    seenAt: row.seenAt.toISOString(),
    clearingSince: row.closedAt ? null : (row.clearingSince?.toISOString() ?? null),
    closedAt: row.closedAt?.toISOString() ?? null,
    acknowledged: acknowledgedAt && { by: row.acknowledgedBy ?? "", at: acknowledgedAt.toISOString() },
    mutedUntil: row.mutedUntil?.toISOString() ?? null,
    mutedBy: row.mutedBy,
    applied: row.applied,
  };
}
