import type { Queryable } from "../../db/connection";
import { LIMITS } from "../model/limits";
import { strictObject, validate } from "../model/validate";
import { limitToAnalyst } from "./access/analysts/limit-call";
import { writeAudit, type AuditNote } from "./audit/write-audit";
import type { CallContext } from "./call-context";
import { parseJson, parseQuery } from "./http/read-input";
import { readRedactor, redactReply } from "./redaction/read-redactor";
import type { Call, Route } from "./route";
import type { SharedReads } from "./stream/shared-reads";

const NOTHING = strictObject({}).nullable();

/** What was asked, before any of it is checked. */
export interface RouteInput extends Pick<Call, "who" | "signal" | "http"> {
  params: Record<string, string>;
  search: string;
  /** Throws if the body is longer than `limit`. */
  readBody(limit: number): Promise<Buffer>;
}

/** Checks the input, calls the handler, sees to the audit row and redacts the reply, for a request or a command. */
export async function runRoute(
  context: CallContext,
  route: Route,
  input: RouteInput,
  shared?: SharedReads,
): Promise<Response> {
  const { who, signal, http } = input;
  const actor = who?.actor ?? "";
  const params = route.params ? validate(route.params, input.params) : input.params;
  const query = validate(route.query ?? NOTHING, parseQuery(input.search));
  const bytes = await input.readBody(route.maxBodyBytes ?? LIMITS.requestBytes);
  const body =
    route.body === "bytes" ? undefined : validate(route.body ?? NOTHING, parseJson(bytes, route.maxItems));

  let audited = route.method === "GET";
  const skip = (): void => void (audited = true);
  async function write(sql: Queryable, note?: AuditNote): Promise<void> {
    skip();
    const action = note?.action ?? route.audit ?? route.path;
    await writeAudit(sql, { target: Object.values(input.params)[0], ...note, actor, action });
  }
  const audit = Object.assign(write, { skip });

  const { sql, features } = context;
  // Before the handler, so that a fault here cannot fail an action that has been carried out.
  const redactor = await readRedactor(sql);
  const whole = { params, query, body, bytes, sql, actor, who, audit, context, features, http, signal };
  const call = await limitToAnalyst(route, whole, input.params.id);
  const reply = await (shared ? shared.handle(route, call) : route.handle(call));
  if (!audited) await audit(sql);

  if (reply === undefined) return new Response(null, { status: 204 });
  const response = reply instanceof Response ? reply : Response.json(reply, { status: route.status ?? 200 });
  return redactReply(response, redactor, who);
}
