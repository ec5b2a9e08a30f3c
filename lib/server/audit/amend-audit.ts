import { and, desc, eq } from "drizzle-orm";
import type { Queryable } from "../../../db/connection";
import { orm } from "../../../db/orm";
import { audit } from "../../../db/schema/audit";

// An action that takes several transactions writes its row with the first, so that no crash leaves it unrecorded,
// and adds its outcome to that row once it is known.

export async function latestAuditId(
  sql: Queryable,
  action: string,
  target: string,
): Promise<string | undefined> {
  const [row] = await orm(sql)
    .select({ id: audit.id })
    .from(audit)
    .where(and(eq(audit.action, action), eq(audit.target, target)))
    .orderBy(desc(audit.id))
    .limit(1);
  return row?.id;
}

export async function amendAudit(
  sql: Queryable,
  id: string | undefined,
  outcome: Record<string, unknown> & { message: string },
): Promise<void> {
  if (id === undefined) return;
  const [row] = await orm(sql).select({ detail: audit.detail }).from(audit).where(eq(audit.id, id));
  // The receipt goes first, where a list that cuts the line still shows it.
  const detail = Object.assign({ message: "" }, row?.detail, outcome);
  await orm(sql).update(audit).set({ detail }).where(eq(audit.id, id));
}
