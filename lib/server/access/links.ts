import type postgres from "postgres";
import type { Queryable } from "../../../db/connection";
import { ADMIN, type Identity } from "./identity";
import { LINK_LIFETIME_MINUTES } from "./model/session";
import { hashSecret, newSecret } from "./secrets";

// A sign-in link's token is an admin token with no name. It is short-lived, since it is printed and so lands in logs.

function lifetime(sql: Queryable): postgres.Fragment {
  return sql`make_interval(mins => ${LINK_LIFETIME_MINUTES}::int)`;
}

/** When a row of `access_token` expires. No link outlasts its lifetime, whichever release made it. */
export function tokenExpiry(sql: Queryable): postgres.Fragment {
  return sql`case when name is null then least(expires_at, created_at + ${lifetime(sql)}) else expires_at end`;
}

/** Changes of users take turns with each other and with a console's link. Call it in a transaction. */
export async function lockUsers(tx: Queryable): Promise<void> {
  await tx`select pg_advisory_xact_lock(hashtext('signalbox.account'))`;
}

export async function hasAdmin(sql: Queryable): Promise<boolean> {
  return (await sql`select from signalbox.account where role = 'admin' limit 1`).length > 0;
}

/** `adminToken` is the value of SIGNALBOX_TOKEN. Only consoles with the same one honour the link. */
export async function createLinkToken(
  sql: Queryable,
  createdBy: string,
  adminToken: string | undefined,
): Promise<{ token: string; expiresAt: Date }> {
  const token = newSecret();
  const [{ expiresAt }] = await sql<[{ expiresAt: Date }]>`
    insert into signalbox.access_token (hash, role, created_by, expires_at)
    values (${hashSecret(token, adminToken)}, ${ADMIN.role}, ${createdBy}, now() + ${lifetime(sql)})
    returning expires_at as "expiresAt"`;
  return { token, expiresAt };
}

/**
 * Ends every link and the sessions that were opened with one, and counts both. The session of `who` is left a link's
 * lifetime, so that whoever adds the first admin can finish setting up.
 */
export async function endLinks(
  tx: Queryable,
  who: Identity | undefined,
): Promise<{ linksEnded: number; sessionsEnded: number }> {
  const own = who?.sessionId ?? null;
  // First, since it waits for any sign-in that is under way with one of them.
  const links = await tx`
    update signalbox.access_token set expires_at = created_at where name is null and ${tokenExpiry(tx)} > now()`;
  const byLink = tx`token_id in (select id from signalbox.access_token where name is null)`;
  const sessions =
    await tx`delete from signalbox.session where ${byLink} and id is distinct from ${own}::int8`;
  await tx`update signalbox.session set expires_at = least(expires_at, now() + ${lifetime(tx)}) where ${byLink}`;
  await tx`
    delete from signalbox.access_token t
    where name is null and not exists (select from signalbox.session where token_id = t.id)`;
  return { linksEnded: links.count, sessionsEnded: sessions.count };
}
