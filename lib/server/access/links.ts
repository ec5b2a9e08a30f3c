import { and, eq, gt, inArray, isNull, notExists, sql as raw } from "drizzle-orm";
import { transaction, type Queryable } from "../../../db/connection";
import { takeLock } from "../../../db/locks";
import { NOW, orm } from "../../../db/orm";
import { accessToken, account, session } from "../../../db/schema/access";
import { ADMIN, type Identity } from "./identity";
import { LINK_LIFETIME_MINUTES } from "./model/session";
import { hashSecret, newSecret } from "./secrets";
import { endSessions } from "./sessions";

// A sign-in link's token is an admin token with no name. It is short-lived, since it is printed and so lands in logs.

const LIFETIME = raw`make_interval(mins => ${LINK_LIFETIME_MINUTES}::int)`;
const IS_LINK = isNull(accessToken.name);

/** When a token expires. No link outlasts its lifetime, whichever release made it. */
export const TOKEN_EXPIRY = raw<Date | null>`case when ${IS_LINK}
  then least(${accessToken.expiresAt}, ${accessToken.createdAt} + ${LIFETIME}) else ${accessToken.expiresAt} end`;
export const TOKEN_IS_VALID = raw<boolean>`coalesce(${TOKEN_EXPIRY} > now(), true)`;

/** One change at a time, so that two admins cannot each remove the other, and no console's link comes in between. */
export function withUsersLocked<T>(sql: Queryable, work: (tx: Queryable) => Promise<T>): Promise<T> {
  return transaction(sql, async (tx) => {
    await takeLock(tx, "account");
    return work(tx);
  });
}

export async function hasAdmin(sql: Queryable): Promise<boolean> {
  return (await orm(sql).$count(account, eq(account.role, "admin"))) > 0;
}

/** `adminToken` is the value of SIGNALBOX_TOKEN. Only consoles with the same one honour the link. */
export async function createLinkToken(
  sql: Queryable,
  createdBy: string,
  adminToken: string | undefined,
): Promise<{ token: string; expiresAt: Date | null }> {
  const token = newSecret();
  const [link] = await orm(sql)
    .insert(accessToken)
    .values({
      hash: hashSecret(token, adminToken),
      role: ADMIN.role,
      createdBy,
      expiresAt: raw`now() + ${LIFETIME}`,
    })
    .returning();
  return { token, expiresAt: link?.expiresAt ?? null };
}

/**
 * Ends every link and the sessions that were opened with one, and counts both. The session of `who` is left a link's
 * lifetime, so that whoever adds the first admin can finish setting up.
 */
export async function endLinks(
  tx: Queryable,
  who: Identity | undefined,
): Promise<{ linksEnded: number; sessionsEnded: number }> {
  const db = orm(tx);
  // First, since it waits for any sign-in that is under way with one of them.
  const links = await db
    .update(accessToken)
    .set({ expiresAt: accessToken.createdAt })
    .where(and(IS_LINK, gt(TOKEN_EXPIRY, NOW)))
    .returning();
  const byLink = inArray(session.tokenId, db.select({ id: accessToken.id }).from(accessToken).where(IS_LINK));
  const sessionsEnded = await endSessions(tx, byLink, who?.sessionId);
  await db
    .update(session)
    .set({ expiresAt: raw`least(expires_at, now() + ${LIFETIME})` })
    .where(byLink);
  const opened = db.select().from(session).where(eq(session.tokenId, accessToken.id));
  await db.delete(accessToken).where(and(IS_LINK, notExists(opened)));
  return { linksEnded: links.length, sessionsEnded };
}
