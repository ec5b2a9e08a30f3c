import type postgres from "postgres";
import { transaction, type Queryable } from "../../../db/connection";
import type { Page, PageQuery } from "../../model/api/common";
import { idSchema } from "../../model/validate";
import { decodeCursor, toPage } from "../paging";
import type { Audit } from "../route";
import { actorOf, type Identity } from "./identity";
import { sessionsWithActor } from "./look-up";
import type { ListedSession } from "./model/session";

type Times = "createdAt" | "lastSeenAt" | "expiresAt";
type Row = Omit<ListedSession, Times | "current"> & Record<Times, Date>;

/** An admin sees and ends every session, and anyone else their own. */
function visibleTo(sql: Queryable, who: Identity): postgres.Fragment {
  if (who.role === "admin") return sql`true`;
  return sql`(account_id = ${who.accountId ?? null}::int8 or id = ${who.sessionId ?? null}::int8)`;
}

export async function listSessions(
  sql: Queryable,
  who: Identity,
  { limit, cursor }: PageQuery,
): Promise<Page<ListedSession>> {
  const before = decodeCursor(idSchema, cursor);
  const rows = await sql<Row[]>`
    select id, actor, via, address, user_agent as "userAgent", created_at as "createdAt",
      last_seen_at as "lastSeenAt", expires_at as "expiresAt"
    from (${sessionsWithActor(sql)}) as s
    where ${visibleTo(sql, who)} ${before ? sql`and id < ${before}::int8` : sql``}
    order by id desc limit ${limit + 1}::int`;
  return toPage(
    rows,
    limit,
    (row) => row.id,
    (row) => ({
      ...row,
      actor: actorOf(row),
      current: row.id === who.sessionId,
      createdAt: row.createdAt.toISOString(),
      lastSeenAt: row.lastSeenAt.toISOString(),
      expiresAt: row.expiresAt.toISOString(),
    }),
  );
}

/** Says whether there was such a session. */
export function endSession(sql: Queryable, who: Identity, id: string, audit: Audit): Promise<boolean> {
  return transaction(sql, async (tx) => {
    const [ended] = await tx<{ user: string; address: string }[]>`
      delete from signalbox.session using (
        select * from (${sessionsWithActor(tx)}) as s where id = ${id}::int8 and ${visibleTo(tx, who)}) as found
      where session.id = found.id returning found.actor as user, found.address`;
    if (ended) await audit(tx, { target: id, before: ended });
    return ended !== undefined;
  });
}
