import { route, type Route } from "../route";

/** `all` is asked for late, since it holds this route too. */
export function openApiRoute(all: () => readonly Route[]): Route {
  return route({
    method: "GET",
    path: "/openapi.json",
    summary: "Read this document",
    produces: "application/json",
    role: "viewer",
    async handle({ context }) {
      const { openApiDocument } = await import("./document");
      const document = openApiDocument(all(), context.access.sessionCookie.name);
      return Response.json(document);
    },
  });
}
