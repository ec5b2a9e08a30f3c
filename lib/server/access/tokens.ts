import type postgres from "postgres";
import { transaction, type Queryable } from "../../../db/connection";
import type { Page, PageQuery } from "../../model/api/common";
import { SignalboxError } from "../../model/errors";
import { idSchema } from "../../model/validate";
import { decodeCursor, toPage } from "../paging";
import type { Call } from "../route";
import { tokenExpiry } from "./links";
import type { CreatedToken, NewToken, Token } from "./model/tokens";
import { API_TOKEN_PREFIX, hashSecret, newSecret } from "./secrets";

interface Row extends Omit<Token, "createdAt" | "expiresAt" | "lastUsedAt"> {
  createdAt: Date;
  expiresAt: Date | null;
  lastUsedAt: Date | null;
}

function columns(sql: Queryable): postgres.Fragment {
  return sql`
    id, name, role, created_by as "createdBy", created_at as "createdAt", ${tokenExpiry(sql)} as "expiresAt",
    coalesce(${tokenExpiry(sql)} <= now(), false) as expired, last_seen_at as "lastUsedAt"`;
}

function toToken(row: Row): Token {
  return {
    ...row,
    createdAt: row.createdAt.toISOString(),
    expiresAt: row.expiresAt?.toISOString() ?? null,
    lastUsedAt: row.lastUsedAt?.toISOString() ?? null,
  };
}

export async function listTokens(sql: Queryable, { limit, cursor }: PageQuery): Promise<Page<Token>> {
  const before = decodeCursor(idSchema, cursor);
  const rows = await sql<Row[]>`
    select ${columns(sql)} from signalbox.access_token ${before ? sql`where id < ${before}::int8` : sql``}
    order by id desc limit ${limit + 1}::int`;
  return toPage(rows, limit, (row) => row.id, toToken);
}

export function createToken({
  sql,
  body,
  actor,
  audit,
}: Call<unknown, unknown, NewToken>): Promise<CreatedToken> {
  const { name, role, expiresIn = null } = body;
  const token = API_TOKEN_PREFIX + newSecret();
  return transaction(sql, async (tx) => {
    const [row] = await tx<Row[]>`
      insert into signalbox.access_token (hash, name, role, created_by, expires_at)
      values (${hashSecret(token)}, ${name}, ${role}, ${actor},
              now() + ${expiresIn}::float8 * interval '1 millisecond')
      on conflict do nothing returning ${columns(tx)}`;
    if (!row) throw new SignalboxError("conflict", `name: a token is already named "${name}"`);
    await audit(tx, { target: name, after: { role, expiresAt: row.expiresAt } });
    return { ...toToken(row), token };
  });
}

/** The sessions that were opened with it end too. */
export function revokeToken({ sql, params: { id }, audit }: Call<{ id: string }>): Promise<void> {
  return transaction(sql, async (tx) => {
    const [row] = await tx<Row[]>`
      delete from signalbox.access_token where id = ${id}::int8 returning ${columns(tx)}`;
    if (!row) throw new SignalboxError("not_found", `There is no token ${id}.`);
    const { name, role, expiresAt } = row;
    await audit(tx, { target: name ?? "sign-in link", before: { role, expiresAt } });
  });
}
