import { and, eq, getTableColumns, or, sql as raw } from "drizzle-orm";
import type { Queryable } from "../../../db/connection";
import { fromFragment, iso, orm } from "../../../db/orm";
import { audit } from "../../../db/schema/audit";
import type { Page } from "../../model/api/common";
import { newestFirst } from "../paging";
import { searchCondition } from "../search/search-condition";
import type { AuditEntry, AuditQuery } from "./model";

export function listAudit(sql: Queryable, query: AuditQuery): Promise<Page<AuditEntry>> {
  const { actor, action, target, from, to, q } = query;
  const searched = {
    open: [sql`actor`, sql`action`],
    message: sql`concat_ws(' ', target, detail, before, after)`,
  };
  const filter = and(
    actor ? eq(audit.actor, actor) : undefined,
    action ? or(eq(audit.action, action), raw`starts_with(${audit.action}, ${`${action}.`})`) : undefined,
    target ? eq(audit.target, target) : undefined,
    from ? raw`${audit.at} >= ${from}::timestamptz` : undefined,
    to ? raw`${audit.at} < ${to}::timestamptz` : undefined,
    q ? fromFragment(searchCondition(sql, q, searched)) : undefined,
  );
  const entries = orm(sql).select({ ...getTableColumns(audit), at: iso(audit.at) });
  return newestFirst(entries.from(audit), audit.id, query, filter);
}

/** Every action that the log holds. It skips from one to the next through the index, so millions of enqueues are not read. */
export function listActions(sql: Queryable): Promise<{ name: string }[]> {
  const steps = raw`(
    with recursive step (action) as (
      select min(action) from ${audit}
      union all
      select (select min(action) from ${audit} where action > step.action) from step where action is not null)
    select action from step where action is not null) as steps`;
  return orm(sql)
    .select({ name: raw`action`.mapWith(String) })
    .from(steps);
}
