import type { Queryable } from "../../../db/connection";
import { amendAudit, latestAuditId } from "../audit/amend-audit";
import { getBulk } from "./read-bulk";

/** Adds the receipt to a bulk action's audit row, if the action has ended. */
export async function auditOutcome(sql: Queryable, id: string): Promise<void> {
  const { state, action, message, done, skipped } = await getBulk(sql, id);
  if (state === "running") return;
  await amendAudit(sql, await latestAuditId(sql, `bulk.${action}`, id), { message, done, skipped });
}
