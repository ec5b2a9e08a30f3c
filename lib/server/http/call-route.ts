import type { IncomingMessage } from "node:http";
import type { Queryable } from "../../../db/connection";
import { API_PREFIX } from "../../model/api/url";
import { SignalboxError } from "../../model/errors";
import { LIMITS } from "../../model/limits";
import { strictObject, validate } from "../../model/validate";
import { refuseCrossOrigin, requireRole } from "../access/authorise";
import type { Identity } from "../access/identity";
import { writeAudit, type AuditNote } from "../audit/write-audit";
import type { ConsoleContext } from "../context";
import { readRedactor } from "../redaction/read-redactor";
import { redactReply } from "../redaction/redact-reply";
import type { Route } from "../route";
import { handleOrShare } from "../stream/shared-reads";
import { decodeParams, matchRoutes, type Match } from "./match-route";
import { parseJson, parseQuery, readBytes } from "./read-input";
import { errorResponse } from "./responses";

const NOTHING = strictObject({}).nullable();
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
  const { request, path } = asked;
  const method = request.method === "HEAD" ? "GET" : request.method;
  const matches = path.startsWith(API_PREFIX) ? matchRoutes(routes, path.slice(API_PREFIX.length)) : [];
  const match = matches.find(({ route }) => route.method === method);

  // Before the 404 and the 405: a stranger does not learn which routes exist.
  const role = match?.route.role ?? "viewer";
  const who = role === "public" ? undefined : requireRole(await context.access.identify(request), role);
  if (method !== "GET") refuseCrossOrigin(request);

  if (match) {
    const response = await runRoute(context, match, asked, who).catch((error: unknown) => {
      if (method !== "GET") context.writes.noteFault(error);
      throw error;
    });
    if (CHANGES_ACCESS.test(match.route.audit ?? "")) context.access.refresh();
    return response;
  }
  if (!matches.length) throw new SignalboxError("not_found", `There is no route ${path.slice(0, 200)}.`);
  const allow = matches.map(({ route }) => route.method).join(", ");
  return errorResponse(405, "method_not_allowed", `This route takes ${allow}, not ${method}.`, { allow });
}

/** Checks the input, calls the handler, sees to the audit row and redacts the reply. */
export async function runRoute(
  context: ConsoleContext,
  match: Match,
  { request, search, signal }: ApiRequest,
  who: Identity | undefined,
): Promise<Response> {
  const { route } = match;
  const actor = who?.actor ?? "";
  const rawParams = decodeParams(match.params);
  const params = route.params ? validate(route.params, rawParams) : rawParams;
  const query = validate(route.query ?? NOTHING, parseQuery(search));
  const bytes = await readBytes(request, route.maxBodyBytes ?? LIMITS.requestBytes);
  const body =
    route.body === "bytes" ? undefined : validate(route.body ?? NOTHING, parseJson(bytes, route.maxItems));

  let audited = route.method === "GET";
  const skip = (): void => void (audited = true);
  async function audit(sql: Queryable, note?: AuditNote): Promise<void> {
    skip();
    const action = note?.action ?? route.audit ?? route.path;
    await writeAudit(sql, { target: Object.values(rawParams)[0], ...note, actor, action });
  }

  const { sql } = context;
  // Before the handler, so that a fault here cannot fail an action that has been carried out.
  const redactor = await readRedactor(sql);
  const call = { params, query, body, bytes, sql, actor, who, context, request, signal };
  const reply = await handleOrShare(route, { ...call, audit: Object.assign(audit, { skip }) });
  if (!audited) await audit(sql);

  if (reply === undefined) return new Response(null, { status: 204 });
  const response = reply instanceof Response ? reply : Response.json(reply, { status: route.status ?? 200 });
  return redactReply(response, redactor, who);
}
