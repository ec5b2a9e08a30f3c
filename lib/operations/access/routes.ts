import { sessionSchema, signedInSchema, signInSchema } from "../../model/api/session";
import { SignalboxError } from "../../model/errors";
import { route, type Route } from "../route";
import { requireRole } from "./authorise";
import { localPath } from "./local-path";

export const sessionRoutes: Route[] = [
  route({
    method: "POST",
    path: "/session",
    summary: "Sign in",
    role: "public",
    audit: "session.sign-in",
    body: signInSchema,
    maxBodyBytes: 16_384,
    reply: signedInSchema,
    async handle({ body, context, request, audit }) {
      const signedIn = await context.access.signIn(request, body.token);
      if (!signedIn) {
        throw new SignalboxError(
          "unauthorized",
          "That token is not valid. Use SIGNALBOX_TOKEN, or the link that the console printed at its start.",
        );
      }
      // `signIn` wrote the row, as it does for a sign-in link.
      audit.skip();
      const { cookie, ...who } = signedIn;
      return Response.json({ ...who, next: localPath(body.next) }, { headers: { "set-cookie": cookie } });
    },
  }),
  route({
    method: "GET",
    path: "/session",
    summary: "Say who is signed in",
    role: "viewer",
    reply: sessionSchema,
    handle: async ({ context, request }) => ({
      ...requireRole(await context.access.identify(request), "viewer"),
      demo: context.demo,
    }),
  }),
  route({
    method: "DELETE",
    path: "/session",
    summary: "Sign out",
    role: "viewer",
    audit: "session.sign-out",
    async handle({ context, request }) {
      const cookie = await context.access.signOut(request);
      return new Response(null, { status: 204, headers: { "set-cookie": cookie } });
    },
  }),
];
