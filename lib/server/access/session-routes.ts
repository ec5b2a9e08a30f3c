import { transaction } from "../../../db/connection";
import { isPglite } from "../../../db/is-pglite";
import { idParamsSchema, pageOf, pageQuerySchema } from "../../model/api/common";
import { SignalboxError } from "../../model/errors";
import { withCookies } from "../http/responses";
import { overHttp, route, type Call } from "../route";
import { requireSignedIn } from "./authorise";
import { toSession } from "./identity";
import { localPath } from "./local-path";
import {
  listedSessionSchema,
  passwordChangeSchema,
  sessionSchema,
  signedInSchema,
  signInSchema,
} from "./model/session";
import { endSession, listSessions } from "./sessions";
import { changeOwnPassword, signInByPassword, signInByToken } from "./sign-in";

const WRONG_TOKEN =
  "That token is not valid. Use SIGNALBOX_TOKEN or an API token that can do more than enqueue, " +
  "or get a new sign-in link with `signalbox users link`.";
const WRONG_PASSWORD = "That name and password do not match.";

/** Says whether there was such a session. */
function revoke({ sql, who, audit }: Call, id: string): Promise<boolean> {
  return transaction(sql, async (tx) => {
    const before = await endSession(tx, requireSignedIn(who), id);
    if (before) await audit(tx, { target: id, before });
    return before !== undefined;
  });
}

export const sessionRoutes = [
  route({
    method: "POST",
    path: "/session",
    summary: "Sign in with a name and a password, or with a token",
    role: "public",
    audit: "session.sign-in",
    body: signInSchema,
    maxBodyBytes: 16_384,
    reply: signedInSchema,
    async handle(call) {
      const { access, request } = overHttp(call);
      const { token, name = "", password = "", next } = call.body;
      // Starting the session writes the row, as it does for a sign-in link.
      call.audit.skip();
      const signedIn = await (token === undefined
        ? signInByPassword(call, name, password)
        : signInByToken(access, request, token));
      if (!signedIn)
        throw new SignalboxError("unauthorized", token === undefined ? WRONG_PASSWORD : WRONG_TOKEN);
      const reply = { ...toSession(signedIn.who), next: localPath(next, access.settings.basePath) };
      return withCookies(Response.json(reply), signedIn.cookies);
    },
  }),
  route({
    method: "GET",
    path: "/session",
    summary: "Say who is signed in",
    role: "viewer",
    analysts: true,
    reply: sessionSchema,
    async handle({ sql, http, who }) {
      const session = toSession(requireSignedIn(who));
      return { ...session, demo: http?.demo, pglite: (await isPglite(sql)) || undefined };
    },
  }),
  route({
    method: "DELETE",
    path: "/session",
    summary: "Sign out",
    role: "viewer",
    analysts: true,
    audit: "session.sign-out",
    async handle(call) {
      const { access, request } = overHttp(call);
      call.audit.skip();
      if (call.who?.sessionId) await revoke(call, call.who.sessionId);
      return withCookies(new Response(null, { status: 204 }), [access.sessionCookie.set(request, "")]);
    },
  }),
  route({
    method: "POST",
    path: "/session/password",
    summary: "Change your own password",
    role: "viewer",
    analysts: true,
    audit: "user.change-password",
    body: passwordChangeSchema,
    maxBodyBytes: 16_384,
    handle: async (call) => withCookies(new Response(null, { status: 204 }), [await changeOwnPassword(call)]),
  }),
  route({
    method: "GET",
    path: "/sessions",
    summary: "List your sessions, or as an admin, everyone's",
    role: "viewer",
    analysts: true,
    query: pageQuerySchema,
    reply: pageOf(listedSessionSchema),
    handle: ({ sql, who, query }) => listSessions(sql, requireSignedIn(who), query),
  }),
  route({
    method: "DELETE",
    path: "/sessions/:id",
    summary: "Revoke one of your sessions, or as an admin, anyone's",
    role: "viewer",
    analysts: true,
    audit: "session.revoke",
    params: idParamsSchema,
    async handle(call) {
      if (await revoke(call, call.params.id)) return;
      throw new SignalboxError("not_found", `There is no session ${call.params.id}.`);
    },
  }),
];
