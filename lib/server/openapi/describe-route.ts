import type * as z from "zod";
import type { Route } from "../route";
import { inputSchema, replySchema, type NamedSchemas } from "./json-schema";

const JSON_TYPE = "application/json";

/** By the name of the response, each with its status and meaning. */
export const ERRORS = {
  Invalid: [400, "The input is wrong. The message names each wrong field."],
  Unauthorized: [401, "There is no valid token or session."],
  Forbidden: [403, "The role is too low, or a page of another origin has asked."],
  NotFound: [404, "There is no such thing."],
  Conflict: [409, "The action does not fit the present state."],
  TooLarge: [413, "The input is past a limit, which the message names."],
  Unavailable: [503, "The database cannot be reached, or there is no room. Try again."],
  Fault: ["default", "Any other fault."],
} as const;

const TRACEPARENT = {
  name: "traceparent",
  in: "header",
  description: "A W3C trace context for the attempts' spans to continue. A malformed one is ignored.",
  schema: { type: "string" },
};

function parametersOf(schema: z.ZodType | undefined, place: "path" | "query"): object[] {
  const { properties = {}, required = [] } = schema ? inputSchema(schema) : {};
  return Object.entries(properties).map(([name, json]) => ({
    name,
    in: place,
    required: place === "path" || required.includes(name),
    schema: json,
  }));
}

function bodyOf({ body, consumes = "application/octet-stream" }: Route): object | undefined {
  if (body === undefined) return undefined;
  if (body === "bytes") return { required: true, content: { [consumes]: { schema: { type: "string" } } } };
  // No body is read as `{}`.
  return { required: !body.safeParse({}).success, content: { [JSON_TYPE]: { schema: inputSchema(body) } } };
}

function successesOf({ reply, produces, status = 200, otherStatuses }: Route, named: NamedSchemas): object {
  if (produces) {
    const schema = { type: produces === JSON_TYPE ? "object" : "string" };
    return { [status]: { description: "Done.", content: { [produces]: { schema } } } };
  }
  if (!reply) return { 204: { description: "Done." } };
  const content = { [JSON_TYPE]: { schema: replySchema(reply, named) } };
  const statuses = Object.entries({ [status]: "Done.", ...otherStatuses });
  return Object.fromEntries(statuses.map(([code, description]) => [code, { description, content }]));
}

function errorsOf({ method, path, role, body }: Route): object {
  const [guarded, named, acts] = [role !== "public", path.includes(":"), method !== "GET"];
  const applies: Record<keyof typeof ERRORS, boolean> = {
    Invalid: true,
    Unauthorized: guarded,
    Forbidden: guarded || acts,
    NotFound: named,
    Conflict: acts && named,
    TooLarge: body !== undefined,
    Unavailable: true,
    Fault: true,
  };
  return Object.fromEntries(
    Object.entries(ERRORS)
      .filter(([name]) => applies[name as keyof typeof ERRORS])
      .map(([name, [status]]) => [status, { $ref: `#/components/responses/${name}` }]),
  );
}

/** `POST /jobs/:id/run-now` is `postJobsByIdRunNow`. */
function operationIdOf({ method, path }: Route): string {
  const words = path.replaceAll(":", "by-").split(/\W+/);
  return method.toLowerCase() + words.map((word) => word.charAt(0).toUpperCase() + word.slice(1)).join("");
}

function whoMayCall(role: Route["role"]): string {
  if (role === "public") return "Needs no token.";
  return role === "enqueue"
    ? "Needs an enqueue-only token, or the role operator."
    : `Needs the role ${role}.`;
}

/** A route as an OpenAPI operation. */
export function describeRoute(route: Route, named: NamedSchemas): object {
  const { path, summary, description, role, analysts, audit } = route;
  return {
    operationId: operationIdOf(route),
    tags: [path.split(/[/.]/)[1]],
    summary,
    description: [
      description,
      whoMayCall(role),
      analysts && "Analysts may call it too, and reach no other's rows.",
    ]
      .filter(Boolean)
      .join(" "),
    "x-least-role": role,
    ...(analysts && { "x-analysts": true }),
    security: role === "public" ? [] : [{ token: [] }, { session: [] }],
    parameters: [
      ...parametersOf(route.params, "path"),
      ...parametersOf(route.query, "query"),
      ...(audit === "job.enqueue" ? [TRACEPARENT] : []),
    ],
    requestBody: bodyOf(route),
    responses: { ...successesOf(route, named), ...errorsOf(route) },
  };
}
