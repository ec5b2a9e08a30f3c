import type { IncomingMessage } from "node:http";
import { API_PREFIX } from "../../model/api/url";
import { SignalboxError } from "../../model/errors";
import { refuseCrossOrigin, requireRole } from "../access/authorise";
import type { ConsoleContext } from "../context";
import type { Route } from "../route";
import { runRoute, type RouteInput } from "../run-route";
import { matchRoutes, readParams } from "./match-route";
import { readBody } from "./read-input";
import { methodNotAllowed } from "./responses";

const CHANGES_ACCESS = /^(user|token|session)\./;

export interface ApiRequest {
  request: IncomingMessage;
  path: string;
  search: string;
  signal: AbortSignal;
}

/** Finds the route, checks who is asking, and calls it. */
export async function callRoute(
  context: ConsoleContext,
  routes: readonly Route[],
  { request, path, search, signal }: ApiRequest,
): Promise<Response> {
  const { access, changes, reads, demo } = context;
  const method = request.method === "HEAD" ? "GET" : request.method;
  const below = path.slice(API_PREFIX.length);
  const matches = path.startsWith(API_PREFIX) ? matchRoutes(routes, below) : [];
  const route = matches.find((each) => each.method === method);

  // Before the 404 and the 405: a stranger does not learn which routes exist.
  const role = route?.role ?? "viewer";
  const who =
    role === "public" ? undefined : requireRole(await access.identify(request), role, route?.analysts);
  if (method !== "GET") refuseCrossOrigin(request);

  if (route) {
    const input: RouteInput = {
      params: readParams(route, below),
      search,
      readBody: (limit) => readBody(request, limit),
      who,
      signal,
      http: { request, access, changes, demo },
    };
    const response = await runRoute(context, route, input, reads).catch((error: unknown) => {
      if (method !== "GET") context.writes.noteFault(error);
      throw error;
    });
    if (CHANGES_ACCESS.test(route.audit ?? "")) access.refresh();
    return response;
  }
  if (!matches.length) throw new SignalboxError("not_found", `There is no route ${path.slice(0, 200)}.`);
  const allow = matches.map((each) => each.method).join(", ");
  return methodNotAllowed(allow, `This route takes ${allow}, not ${method}.`);
}
