import { desc, eq, getTableColumns, lt, sql as raw } from "drizzle-orm";
import type { SelectResultFields } from "drizzle-orm/query-builders/select.types";
import { transaction, type Queryable } from "../../../db/connection";
import { orm } from "../../../db/orm";
import { accessToken } from "../../../db/schema/access";
import {
  idParamsSchema,
  pageOf,
  shortListQuerySchema,
  type Page,
  type PageQuery,
} from "../../model/api/common";
import { SignalboxError } from "../../model/errors";
import { idSchema } from "../../model/validate";
import { decodeCursor, toPage } from "../paging";
import { route, type Call } from "../route";
import { TOKEN_EXPIRY, TOKEN_IS_VALID } from "./links";
import {
  createdTokenSchema,
  newTokenSchema,
  tokenSchema,
  type CreatedToken,
  type NewToken,
  type Token,
} from "./model/tokens";
import { API_TOKEN_PREFIX, hashSecret, newSecret } from "./secrets";

const COLUMNS = { ...getTableColumns(accessToken), expiresAt: TOKEN_EXPIRY, valid: TOKEN_IS_VALID };

function toToken({
  id,
  name,
  role,
  createdBy,
  expiresAt,
  valid,
  ...token
}: SelectResultFields<typeof COLUMNS>): Token {
  return {
    id,
    name,
    role,
    createdBy,
    createdAt: token.createdAt.toISOString(),
    expiresAt: expiresAt?.toISOString() ?? null,
    expired: !valid,
    lastUsedAt: token.lastSeenAt?.toISOString() ?? null,
  };
}

async function listTokens(sql: Queryable, { limit, cursor }: PageQuery): Promise<Page<Token>> {
  const before = decodeCursor(idSchema, cursor);
  const rows = await orm(sql)
    .select(COLUMNS)
    .from(accessToken)
    .where(before ? lt(accessToken.id, before) : undefined)
    .orderBy(desc(accessToken.id))
    .limit(limit + 1);
  return toPage(rows.map(toToken), limit, (token) => token.id);
}

function createToken({ sql, body, actor, audit }: Call<unknown, unknown, NewToken>): Promise<CreatedToken> {
  const { name, role, expiresIn = null } = body;
  const token = API_TOKEN_PREFIX + newSecret();
  return transaction(sql, async (tx) => {
    const expiresAt = raw`now() + ${expiresIn}::float8 * interval '1 millisecond'`;
    const [row] = await orm(tx)
      .insert(accessToken)
      .values({ hash: hashSecret(token), name, role, createdBy: actor, expiresAt })
      .onConflictDoNothing()
      .returning(COLUMNS);
    if (!row) throw new SignalboxError("conflict", `name: a token is already named "${name}"`);
    await audit(tx, { target: name, after: { role, expiresAt: row.expiresAt } });
    return { ...toToken(row), token };
  });
}

/** The sessions that were opened with it end too. */
function revokeToken({ sql, params: { id }, audit }: Call<{ id: string }>): Promise<void> {
  return transaction(sql, async (tx) => {
    const [row] = await orm(tx).delete(accessToken).where(eq(accessToken.id, id)).returning(COLUMNS);
    if (!row) throw new SignalboxError("not_found", `There is no token ${id}.`);
    const { name, role, expiresAt } = toToken(row);
    await audit(tx, { target: name ?? "sign-in link", before: { role, expiresAt } });
  });
}

export const tokenRoutes = [
  route({
    method: "GET",
    path: "/tokens",
    summary: "List the API tokens",
    role: "admin",
    query: shortListQuerySchema,
    reply: pageOf(tokenSchema),
    handle: ({ sql, query }) => listTokens(sql, query),
  }),
  route({
    method: "POST",
    path: "/tokens",
    summary: "Create an API token, which only this reply shows",
    role: "admin",
    audit: "token.create",
    body: newTokenSchema,
    reply: createdTokenSchema,
    status: 201,
    handle: createToken,
  }),
  route({
    method: "DELETE",
    path: "/tokens/:id",
    summary: "Revoke an API token",
    role: "admin",
    audit: "token.revoke",
    params: idParamsSchema,
    handle: revokeToken,
  }),
];
