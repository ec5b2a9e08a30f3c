import { eq, sql as raw } from "drizzle-orm";
import { transaction } from "../../../db/connection";
import { fromNow, iso, orm } from "../../../db/orm";
import { accessToken } from "../../../db/schema/access";
import { idParamsSchema, pageOf, shortListQuerySchema } from "../../model/api/common";
import { SignalboxError } from "../../model/errors";
import { newestFirst } from "../paging";
import { route } from "../route";
import { TOKEN_EXPIRY, TOKEN_IS_VALID } from "./links";
import { createdTokenSchema, newTokenSchema, tokenSchema } from "./model/tokens";
import { API_TOKEN_PREFIX, hashSecret, newSecret } from "./secrets";

const TOKEN = {
  id: accessToken.id,
  name: accessToken.name,
  role: accessToken.role,
  createdBy: accessToken.createdBy,
  createdAt: iso(accessToken.createdAt),
  expiresAt: iso(TOKEN_EXPIRY),
  expired: raw<boolean>`not ${TOKEN_IS_VALID}`,
  lastUsedAt: iso(accessToken.lastSeenAt),
};

export const tokenRoutes = [
  route({
    method: "GET",
    path: "/tokens",
    summary: "List the API tokens",
    role: "admin",
    query: shortListQuerySchema,
    reply: pageOf(tokenSchema),
    handle: ({ sql, query }) => newestFirst(orm(sql).select(TOKEN).from(accessToken), accessToken.id, query),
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
    handle: ({ sql, body: { name, role, expiresIn = null }, actor, audit }) =>
      transaction(sql, async (tx) => {
        const token = API_TOKEN_PREFIX + newSecret();
        const [row] = await orm(tx)
          .insert(accessToken)
          .values({ hash: hashSecret(token), name, role, createdBy: actor, expiresAt: fromNow(expiresIn) })
          .onConflictDoNothing()
          .returning(TOKEN);
        if (!row) throw new SignalboxError("conflict", `name: a token is already named "${name}"`);
        await audit(tx, { target: name, after: { role, expiresAt: row.expiresAt } });
        return { ...row, token };
      }),
  }),
  route({
    method: "DELETE",
    path: "/tokens/:id",
    summary: "Revoke an API token",
    role: "admin",
    audit: "token.revoke",
    params: idParamsSchema,
    // The sessions that were opened with it end too.
    handle: ({ sql, params: { id }, audit }) =>
      transaction(sql, async (tx) => {
        const [row] = await orm(tx).delete(accessToken).where(eq(accessToken.id, id)).returning(TOKEN);
        if (!row) throw new SignalboxError("not_found", `There is no token ${id}.`);
        const { name, role, expiresAt } = row;
        await audit(tx, { target: name ?? "sign-in link", before: { role, expiresAt } });
      }),
  }),
];
