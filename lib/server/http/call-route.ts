import type { IncomingMessage } from "node:http";
import { API_PREFIX } from "../../model/api/url";
import { SignalboxError } from "../../model/errors";
import { refuseCrossOrigin, requireRole } from "../access/authorise";
import type { ConsoleContext } from "../context";
import type { Route } from "../route";
import { runRoute, type RouteInput } from "../run-route";
import { decodeParams, matchRoutes } from "./match-route";
import { readBody } from "./read-input";
import { errorResponse } from "./responses";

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
  asked: ApiRequest,
): Promise<Response> {
  const { request, path, search, signal } = asked;
  const { access, changes, reads, demo } = context;
  const method = request.method === "HEAD" ? "GET" : request.method;
  const matches = path.startsWith(API_PREFIX) ? matchRoutes(routes, path.slice(API_PREFIX.length)) : [];
  const match = matches.find(({ route }) => route.method === method);

  // Before the 404 and the 405: a stranger does not learn which routes exist.
  const role = match?.route.role ?? "viewer";
  const who = role === "public" ? undefined : requireRole(await access.identify(request), role);
  if (method !== "GET") refuseCrossOrigin(request);

  if (match) {
    const input: RouteInput = {
      params: decodeParams(match.params),
      search,
      readBody: (limit) => readBody(request, limit),
      who,
      signal,
      http: { request, access, changes, demo },
    };
    const response = await runRoute(context, match.route, input, reads).catch((error: unknown) => {
      if (method !== "GET") context.writes.noteFault(error);
      throw error;
    });
    if (CHANGES_ACCESS.test(match.route.audit ?? "")) access.refresh();
    return response;
  }
  if (!matches.length) throw new SignalboxError("not_found", `There is no route ${path.slice(0, 200)}.`);
  const allow = matches.map(({ route }) => route.method).join(", ");
  return errorResponse(405, "method_not_allowed", `This route takes ${allow}, not ${method}.`, { allow });
}
