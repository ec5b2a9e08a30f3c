import { and, desc, eq, ne, sql as raw, type SQL } from "drizzle-orm";
import type { Queryable } from "../../../db/connection";
import { orm } from "../../../db/orm";
import { accessToken, account, session } from "../../../db/schema/access";
import type { Page, PageQuery } from "../../model/api/common";
import { olderThan, toPage } from "../paging";
import { actorOfToken, ADMIN, unseen, type Identity } from "./identity";
import { actorOfUser } from "./model/actors";
import type { ListedSession, TokenRole } from "./model/session";

type LiveSession = typeof session.$inferSelect &
  Pick<ListedSession, "actor" | "via"> & { user: string | null; role: TokenRole; unseen: boolean };

/** A session acts as its user or its token. It expires with an API token, but not with a link. */
export async function readSessions(
  sql: Queryable,
  where: SQL | undefined,
  limit: number,
): Promise<LiveSession[]> {
  const live = raw`${session.expiresAt} > now()
    and (${accessToken.name} is null or coalesce(${accessToken.expiresAt} > now(), true))`;
  const rows = await orm(sql)
    .select({ session, account, token: accessToken, unseen: unseen(session) })
    .from(session)
    .leftJoin(account, eq(account.id, session.accountId))
    .leftJoin(accessToken, eq(accessToken.id, session.tokenId))
    .where(and(live, where))
    .orderBy(desc(session.id))
    .limit(limit);
  return rows.map(({ account: user, token, ...row }) => ({
    ...row.session,
    unseen: row.unseen,
    user: user && user.name,
    actor: user ? actorOfUser(user.name) : actorOfToken(token?.name),
    role: (user ?? token ?? ADMIN).role,
    via: user ? "password" : "token",
  }));
}

/** An admin sees and ends every session, and anyone else their own. */
function visibleTo({ role, accountId = null, sessionId = null }: Identity): SQL | undefined {
  if (role === "admin") return undefined;
  return raw`(${session.accountId} = ${accountId} or ${session.id} = ${sessionId})`;
}

export async function listSessions(
  sql: Queryable,
  who: Identity,
  { limit, cursor }: PageQuery,
): Promise<Page<ListedSession>> {
  const rows = await readSessions(sql, and(visibleTo(who), olderThan(session.id, cursor)), limit + 1);
  const items = rows.map(({ id, actor, via, address, userAgent, ...times }) => ({
    id,
    actor,
    via,
    address,
    userAgent,
    createdAt: times.createdAt.toISOString(),
    lastSeenAt: times.lastSeenAt.toISOString(),
    expiresAt: times.expiresAt.toISOString(),
    current: id === who.sessionId,
  }));
  return toPage(items, limit, (item) => item.id);
}

/** Returns how many it ended. */
export async function endSessions(sql: Queryable, where: SQL, except?: string | null): Promise<number> {
  const others = and(where, except ? ne(session.id, except) : undefined);
  return (await orm(sql).delete(session).where(others).returning({ id: session.id })).length;
}

/** Returns what the audit log keeps of it, or nothing if there was no such session. */
export async function endSession(
  tx: Queryable,
  who: Identity,
  id: string,
): Promise<Record<string, string> | undefined> {
  const [found] = await readSessions(tx, and(eq(session.id, id), visibleTo(who)), 1);
  if (!found || !(await endSessions(tx, eq(session.id, id)))) return undefined;
  return { user: found.user ?? found.actor, address: found.address };
}
