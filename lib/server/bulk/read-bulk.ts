import { and, eq, type SQL } from "drizzle-orm";
import type { Queryable } from "../../../db/connection";
import { orm } from "../../../db/orm";
import { bulk } from "../../../db/schema/bulk";
import { analystOf } from "../../../db/scope";
import type { Page, PageQuery } from "../../model/api/common";
import { SignalboxError } from "../../model/errors";
import { amendAudit, latestAuditId } from "../audit/amend-audit";
import { newestFirst } from "../paging";
import type { Bulk } from "./model/api";
import { bulkReceipt } from "./model/effects";

function toBulk(row: typeof bulk.$inferSelect): Bulk {
  const { id, target, action, state, total, done, skipped, later, workItems, filter, actor, error } = row;
  const times = { startedAt: row.startedAt.toISOString(), finishedAt: row.finishedAt?.toISOString() ?? null };
  const counts = { total, done, skipped, later, workItems };
  const shown = { id, target, action, state, ...counts, filter, actor, error, ...times };
  return { ...shown, message: bulkReceipt(shown) };
}

function inScope(sql: Queryable): SQL | undefined {
  const analyst = analystOf(sql);
  return analyst === undefined ? undefined : eq(bulk.analyst, analyst);
}

export async function getBulk(sql: Queryable, id: string): Promise<Bulk> {
  const [row] = await orm(sql)
    .select()
    .from(bulk)
    .where(and(eq(bulk.id, id), inScope(sql)));
  if (!row) throw new SignalboxError("not_found", `There is no bulk action ${id}.`);
  return toBulk(row);
}

export async function listBulks(sql: Queryable, query: PageQuery): Promise<Page<Bulk>> {
  const page = await newestFirst(orm(sql).select().from(bulk), bulk.id, query, inScope(sql));
  return { ...page, items: page.items.map(toBulk) };
}

/** Adds the receipt to a bulk action's audit row, if the action has ended. */
export async function auditOutcome(sql: Queryable, id: string): Promise<void> {
  const { state, action, message, done, skipped } = await getBulk(sql, id);
  if (state === "running") return;
  await amendAudit(sql, await latestAuditId(sql, `bulk.${action}`, id), { message, done, skipped });
}
