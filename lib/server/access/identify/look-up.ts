import { and, inArray, sql as raw } from "drizzle-orm";
import type { Queryable } from "../../../../db/connection";
import { orm } from "../../../../db/orm";
import { accessToken, account, session } from "../../../../db/schema/access";
import { actorOfToken, unseen, type Identity } from "../identity";
import { TOKEN_IS_VALID } from "../links";
import { actorOfUser } from "../model/actors";
import type { Role } from "../model/session";
import { readSessions } from "../sessions";
import type { LookUp } from "./credential-cache";

interface Found {
  key: string;
  unseen: boolean;
  who: Identity;
}

const NOTE_PAUSE_MS = 60_000;
const noteFailedAt = new WeakMap<Queryable, number>();

/** Notes each use once a minute. Nobody waits for that, and nobody is refused if it fails, as on a full disk. */
function noteUse(sql: Queryable, rows: Found[]): void {
  if (performance.now() - (noteFailedAt.get(sql) ?? -Infinity) < NOTE_PAUSE_MS) return;
  const columns = { session: "sessionId", account: "accountId", access_token: "tokenId" } as const;
  for (const [table, column] of Object.entries(columns)) {
    const ids = rows.flatMap((row) => (row.unseen && row.who[column]) || []);
    if (ids.length === 0) continue;
    sql`update signalbox.${sql(table)} set last_seen_at = now() where id in (
      select id from signalbox.${sql(table)} where id = any (${ids}::int8[]) for no key update skip locked)`.catch(
      () => noteFailedAt.set(sql, performance.now()),
    );
  }
}

function found(sql: Queryable, rows: Found[]): Map<string, Identity> {
  noteUse(sql, rows);
  return new Map(rows.map(({ key, who }) => [key, who]));
}

const hashesOf = (keys: string[]): Buffer[] => keys.map((key) => Buffer.from(key, "hex"));

/** By hash, in hex. */
export async function lookUpSessions(sql: Queryable, keys: string[]): ReturnType<LookUp> {
  const sessions = await readSessions(sql, inArray(session.hash, hashesOf(keys)), keys.length);
  const rows = sessions.map(({ hash, unseen, actor, role, via, id, accountId, tokenId }) => ({
    key: hash.toString("hex"),
    unseen,
    who: { actor, role, via, sessionId: id, accountId, tokenId },
  }));
  return found(sql, rows);
}

/** By hash, in hex. */
export async function lookUpTokens(sql: Queryable, keys: string[]): ReturnType<LookUp> {
  const tokens = await orm(sql)
    .select({ token: accessToken, unseen: unseen(accessToken) })
    .from(accessToken)
    .where(and(inArray(accessToken.hash, hashesOf(keys)), TOKEN_IS_VALID));
  const rows = tokens.map(({ token: { id, hash, name, role }, unseen }): Found => ({
    key: hash.toString("hex"),
    unseen,
    who: { actor: actorOfToken(name), role, via: "token", tokenId: id },
  }));
  return found(sql, rows);
}

/** By the name that a proxy gave. One that is no user's has the default role, if there is one. */
export async function lookUpProxied(
  sql: Queryable,
  keys: string[],
  defaultRole?: Role | null,
): ReturnType<LookUp> {
  const names = await orm(sql)
    .select({ key: raw<string>`key`, user: account, unseen: unseen(account) })
    .from(raw`unnest(${raw.param(keys)}::text[]) as key`)
    .leftJoin(account, raw`lower(${account.name}) = lower(key)`);
  const rows = names.flatMap(({ key, user, unseen }): Found[] => {
    const [actor, role] = [actorOfUser(user?.name ?? key), user?.role ?? defaultRole];
    return role ? [{ key, unseen, who: { actor, role, via: "sso", accountId: user?.id ?? null } }] : [];
  });
  return found(sql, rows);
}
