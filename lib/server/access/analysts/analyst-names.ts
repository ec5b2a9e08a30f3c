import { sql as raw, type SQL, type SQLWrapper } from "drizzle-orm";
import type { Queryable } from "../../../../db/connection";
import { SignalboxError } from "../../../model/errors";
import { didYouMean } from "../../../model/text/suggest";
import { actorNameSchema } from "../model/users";
import { proxyKey, tokenKey, userKey } from "./analyst-key";

// People know an analyst by name: `ann`, `token:bi` or `proxy:ann@example.com`. One that has been removed goes by its key.

const NAMES = `
  select '${userKey("")}' || id as key, name, role from signalbox.account
  union all
  select '${tokenKey("")}' || id, 'token:' || name, role from signalbox.access_token where name is not null`;

export function nameOfKey(key: SQLWrapper): SQL<string> {
  return raw`coalesce(
    (select name from signalbox.account where id = substring(${key} from ${`^${userKey("")}(\\d+)$`}::text)::bigint),
    (select 'token:' || name from signalbox.access_token where id = substring(${key} from ${`^${tokenKey("")}(\\d+)$`}::text)::bigint),
    ${key})`;
}

export function keyOfName(name: string): SQL<string> {
  return raw`coalesce(
    (select key from (${raw.raw(NAMES)}) known where lower(name) = lower(${name}::text) order by name <> ${name}::text limit 1),
    lower(${name}::text))`;
}

/** The users and tokens that have the role. */
export function readAnalysts(sql: Queryable): Promise<{ key: string; name: string }[]> {
  return sql`select key, name from (${sql.unsafe(NAMES)}) known where role = 'analyst' order by name`;
}

/** The analyst of this name, to give rows to. `field` is for the error. */
export async function findAnalyst(
  sql: Queryable,
  given: string,
  field: string,
): Promise<{ key: string; name: string }> {
  const proxied = actorNameSchema.safeParse(/^proxy:(.+)/.exec(given)?.[1]).data;
  const name = proxied ?? given;
  const [found] = await sql<{ key: string; name: string; role: string }[]>`
    select * from (${sql.unsafe(NAMES)}) known
    where name = ${name}::text or (name not like 'token:%' and lower(name) = lower(${name}::text))`;
  if (found?.role === "analyst") return found;
  if (!found && proxied) return { key: proxyKey(proxied), name: proxyKey(proxied) };
  const names = (await readAnalysts(sql)).map((each) => each.name);
  throw new SignalboxError("invalid", `${field}: there is no analyst "${given}".${didYouMean(given, names)}`);
}
