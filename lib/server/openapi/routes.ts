import { loadParts } from "../../runtime/feature";
import { overHttp, route, type Route } from "../route";

/** `all` is asked for late, since it holds this route too. */
export function openApiRoute(all: () => readonly Route[]): Route {
  return route({
    method: "GET",
    path: "/openapi.json",
    summary: "Read this document",
    produces: "application/json",
    role: "viewer",
    async handle({ features, http }) {
      const { openApiDocument } = await import("./document");
      const { name } = overHttp({ http }).access.sessionCookie;
      return Response.json(openApiDocument(all(), name, await loadParts(features, "namedSchemas")));
    },
  });
}
