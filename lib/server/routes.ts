import { loadParts, type Feature } from "../runtime/feature";
import { sessionRoutes } from "./access/session-routes";
import { tokenRoutes } from "./access/tokens";
import { userRoutes } from "./access/user-routes";
import { auditRoutes } from "./audit/routes";
import { bulkRoutes } from "./bulk/routes";
import { overHttp, route, type Route } from "./route";
import { streamRoutes } from "./stream/routes";

export const serverRoutes = [
  ...sessionRoutes,
  ...userRoutes,
  ...tokenRoutes,
  ...auditRoutes,
  ...bulkRoutes,
  ...streamRoutes,
];

/** Every route under `/api/v1`. */
export async function loadRoutes(features: readonly Feature[]): Promise<Route[]> {
  const document = route({
    method: "GET",
    path: "/openapi.json",
    summary: "Read the OpenAPI 3.1 document of these routes",
    produces: "application/json",
    role: "viewer",
    async handle(call) {
      const { openApiDocument } = await import("./openapi/document");
      const { name } = overHttp(call).access.sessionCookie;
      return Response.json(openApiDocument(routes, name, await loadParts(features, "namedSchemas")));
    },
  });
  const routes: Route[] = [...serverRoutes, ...(await loadParts(features, "routes")).flat(), document];
  return routes;
}
