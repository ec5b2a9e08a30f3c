import { consoleUrl, type UrlParts } from "../model/api/url";
import type { CallContext } from "./call-context";
import { readBytes } from "./http/read-input";
import type { Route } from "./route";
import { runRoute, type RouteInput } from "./run-route";

/** A `Blob` is sent as it is, and any other body as JSON. */
export type LocalInput = Pick<UrlParts, "params" | "query"> & { body?: unknown };

/** Finds a route by its method and path: `POST /jobs/:id/kill`. */
export function routeNamed(routes: readonly Route[], name: string): Route | undefined {
  return routes.find(({ method, path }) => `${method} ${path}` === name);
}

/** Calls a route in this process, with the validation, audit and redaction that a request gets. */
export async function callLocally(
  context: CallContext,
  route: Route,
  { params = {}, query, body }: LocalInput,
  caller: Pick<RouteInput, "who" | "signal">,
): Promise<Response> {
  const bytes =
    body instanceof Blob ? Buffer.from(await body.arrayBuffer()) : Buffer.from(JSON.stringify(body) ?? "");
  return runRoute(context, route, {
    ...caller,
    params,
    search: consoleUrl("", { query }),
    readBody: (limit) => readBytes([bytes], limit),
    http: undefined,
  });
}
