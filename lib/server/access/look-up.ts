import type postgres from "postgres";
import type { Queryable } from "../../../db/connection";
import type { LookUp } from "./credential-cache";
import { actorOf, type Identity } from "./identity";
import { tokenExpiry } from "./links";
import type { Role } from "./model/session";

type Row = Identity & { key: string; unseen: boolean };

/** Who a session (`s`) acts as, by its user (`a`) or its token (`t`). It expires with an API token, but not with a link. */
export function sessionsWithActor(sql: Queryable): postgres.Fragment {
  return sql`
    select s.*, coalesce(a.name, 'token:' || t.name, 'admin') as actor, coalesce(a.role, t.role, 'admin') as role,
      case when a.id is null then 'token' else 'password' end as via
    from signalbox.session s
    left join signalbox.account a on a.id = s.account_id
    left join signalbox.access_token t on t.id = s.token_id
    where s.expires_at > now() and (t.name is null or t.expires_at is null or t.expires_at > now())`;
}

function unseen(sql: Queryable): postgres.Fragment {
  return sql`coalesce(last_seen_at < now() - interval '1 minute', true) as unseen`;
}

function hashes(sql: Queryable, keys: string[]): postgres.Fragment {
  return sql`array(select decode(key, 'hex') from unnest(${keys}::text[]) as key)`;
}

const NOTE_PAUSE_MS = 60_000;
const noteFailedAt = new WeakMap<Queryable, number>();

/** Notes each use once a minute. Nobody waits for that, and nobody is refused if it fails, as on a full disk. */
function noteUse(sql: Queryable, rows: Row[]): void {
  if (performance.now() - (noteFailedAt.get(sql) ?? -Infinity) < NOTE_PAUSE_MS) return;
  const columns = { session: "sessionId", account: "accountId", access_token: "tokenId" } as const;
  for (const [table, column] of Object.entries(columns)) {
    const ids = rows.flatMap((row) => (row.unseen && row[column]) || []);
    if (ids.length === 0) continue;
    sql`update signalbox.${sql(table)} set last_seen_at = now() where id in (
      select id from signalbox.${sql(table)} where id = any (${ids}::int8[]) for no key update skip locked)`.catch(
      () => noteFailedAt.set(sql, performance.now()),
    );
  }
}

function found(sql: Queryable, rows: Row[]): Map<string, Identity> {
  noteUse(sql, rows);
  return new Map(rows.map(({ key, unseen: _unseen, ...who }) => [key, { ...who, actor: actorOf(who) }]));
}

/** By hash, in hex. */
export function lookUpSessions(sql: Queryable): LookUp {
  return async (keys) =>
    found(
      sql,
      await sql<Row[]>`
        select encode(hash, 'hex') as key, actor, role, via, ${unseen(sql)},
          id as "sessionId", account_id as "accountId", token_id as "tokenId"
        from (${sessionsWithActor(sql)}) as s where hash = any (${hashes(sql, keys)})`,
    );
}

/** By hash, in hex. */
export function lookUpTokens(sql: Queryable): LookUp {
  return async (keys) =>
    found(
      sql,
      await sql<Row[]>`
        select encode(hash, 'hex') as key, coalesce('token:' || name, 'admin') as actor, role, 'token' as via,
          ${unseen(sql)}, id as "tokenId"
        from signalbox.access_token
        where hash = any (${hashes(sql, keys)}) and coalesce(${tokenExpiry(sql)} > now(), true)`,
    );
}

/** By the name that a proxy gave. One that is no user's has the default role, if there is one. */
export function lookUpProxied(sql: Queryable, defaultRole: Role | null): LookUp {
  return async (keys) =>
    found(
      sql,
      await sql<Row[]>`
        select key, coalesce(name, key) as actor, coalesce(role, ${defaultRole}::text) as role, 'sso' as via,
          ${unseen(sql)}, id as "accountId"
        from unnest(${keys}::text[]) as key left join signalbox.account on lower(name) = lower(key)
        where coalesce(role, ${defaultRole}::text) is not null`,
    );
}
