import type postgres from "postgres";
import type { Queryable } from "../../../db/connection";
import { allOf } from "../../../db/fragments";
import type { audit } from "../../../db/schema/audit";
import type { Page } from "../../model/api/common";
import { idSchema } from "../../model/validate";
import { decodeCursor, toPage } from "../paging";
import { searchCondition } from "../search/search-condition";
import type { AuditEntry, AuditQuery } from "./model";

function search(sql: Queryable, q: string): postgres.Fragment {
  return searchCondition(sql, q, {
    open: [sql`actor`, sql`action`],
    message: sql`concat_ws(' ', target, detail, before, after)`,
  });
}

export async function listAudit(sql: Queryable, query: AuditQuery): Promise<Page<AuditEntry>> {
  const { actor, action, target, from, to, q, limit } = query;
  const last = decodeCursor(idSchema, query.cursor);
  const rows = await sql<(typeof audit.$inferSelect)[]>`
    select id, at, actor, action, target, detail, before, after from signalbox.audit
    where ${allOf(sql, [
      last && sql`id < ${last}::int8`,
      actor && sql`actor = ${actor}`,
      action && sql`action = ${action} or starts_with(action, ${`${action}.`})`,
      target && sql`target = ${target}`,
      from && sql`at >= ${from}::timestamptz`,
      to && sql`at < ${to}::timestamptz`,
      q && search(sql, q),
    ])}
    order by id desc limit ${limit + 1}::int`;
  return toPage(
    rows,
    limit,
    (row) => row.id,
    (row) => ({ ...row, at: row.at.toISOString() }),
  );
}

/** Every action that the log holds. It skips from one to the next through the index, so millions of enqueues are not read. */
export async function listActions(sql: Queryable): Promise<{ name: string }[]> {
  return sql<{ name: string }[]>`
    with recursive step (name) as (
      select min(action) from signalbox.audit
      union all
      select (select min(action) from signalbox.audit where action > name) from step where name is not null)
    select name from step where name is not null`;
}
