import { idParamsSchema, pageOf, shortListQuerySchema } from "../../model/api/common";
import { route } from "../route";
import { createdTokenSchema, newTokenSchema, tokenSchema } from "./model/tokens";
import { createToken, listTokens, revokeToken } from "./tokens";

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
