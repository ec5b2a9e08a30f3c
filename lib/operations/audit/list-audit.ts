import { and, desc, eq, gte, lt, or, sql as raw } from "drizzle-orm";
import type { Queryable } from "../../../db/connection";
import { orm } from "../../../db/orm";
import { audit } from "../../../db/schema/audit";
import type { AuditEntry, AuditQuery } from "../../model/api/audit";
import type { Page } from "../../model/api/common";
import { idSchema } from "../../model/validate";
import { decodeCursor, toPage } from "../paging";

export async function listAudit(sql: Queryable, query: AuditQuery): Promise<Page<AuditEntry>> {
  const { actor, action, target, from, to, q, limit } = query;
  const before = decodeCursor(idSchema, query.cursor);
  const text = raw`concat_ws(' ', ${audit.actor}, ${audit.action}, ${audit.target}, ${audit.detail})`;
  const rows = await orm(sql)
    .select()
    .from(audit)
    .where(
      and(
        before ? lt(audit.id, before) : undefined,
        actor ? eq(audit.actor, actor) : undefined,
        action ? or(eq(audit.action, action), raw`starts_with(${audit.action}, ${`${action}.`})`) : undefined,
        target ? eq(audit.target, target) : undefined,
        from && gte(audit.at, from),
        to && lt(audit.at, to),
        q ? raw`strpos(lower(${text}), lower(${q})) > 0` : undefined,
      ),
    )
    .orderBy(desc(audit.id))
    .limit(limit + 1);
  return toPage(
    rows,
    limit,
    (row) => row.id,
    (row) => ({ ...row, at: row.at.toISOString() }),
  );
}
