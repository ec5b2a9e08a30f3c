import { readCatalogue } from "../../config/catalogue";
import { nameParamsSchema, pageOf, shortListQuerySchema } from "../../model/api/common";
import { SECRET_WORDS } from "../../model/masking/secret-names";
import { overHttp, route } from "../route";
import {
  accessViewSchema,
  forceQuerySchema,
  newUserSchema,
  userPatchSchema,
  userSchema,
} from "./model/users";
import { changeUser, createUser, listUsers, removeUser } from "./users";

export const userRoutes = [
  route({
    method: "GET",
    path: "/access",
    summary: "Read what is redacted, and how people sign in",
    role: "viewer",
    reply: accessViewSchema,
    async handle({ sql, http }) {
      const { sessionLifetimeMs, sso } = overHttp({ http }).access.settings;
      const { redact, reveal } = (await readCatalogue(sql)).engine;
      return { secretWords: SECRET_WORDS, redact, reveal, sessionLifetimeMs, sso };
    },
  }),
  route({
    method: "GET",
    path: "/users",
    summary: "List the users",
    role: "admin",
    query: shortListQuerySchema,
    reply: pageOf(userSchema),
    handle: ({ sql, query }) => listUsers(sql, query),
  }),
  route({
    method: "POST",
    path: "/users",
    summary: "Add a user",
    role: "admin",
    audit: "user.create",
    body: newUserSchema,
    reply: userSchema,
    status: 201,
    handle: createUser,
  }),
  route({
    method: "PATCH",
    path: "/users/:name",
    summary: "Set a user's role or password",
    role: "admin",
    audit: "user.update",
    params: nameParamsSchema,
    query: forceQuerySchema,
    body: userPatchSchema,
    reply: userSchema,
    handle: changeUser,
  }),
  route({
    method: "DELETE",
    path: "/users/:name",
    summary: "Remove a user",
    role: "admin",
    audit: "user.remove",
    params: nameParamsSchema,
    query: forceQuerySchema,
    handle: removeUser,
  }),
];
