import { packageManifest } from "../../../db/package-root";
import { errorReplySchema } from "../../model/api/common";
import type { Route } from "../route";
import { describeRoute, ERRORS } from "./describe-route";
import { componentSchemas, replySchema } from "./json-schema";

/** OpenAPI 3.1, made from the schemas that the routes check their input with and declare their replies by. */
export function openApiDocument(routes: readonly Route[], cookieName: string): object {
  const { version, description, license } = packageManifest();

  const paths: Record<string, Record<string, object>> = {};
  for (const route of routes)
    (paths[route.path.replace(/:(\w+)/g, "{$1}")] ??= {})[route.method.toLowerCase()] = describeRoute(route);

  const content = { "application/json": { schema: replySchema(errorReplySchema) } };
  return {
    openapi: "3.1.0",
    info: { title: "Signalbox", version, description, license: { name: license, identifier: license } },
    // Relative to this document, so that it holds behind any proxy and under any path prefix.
    servers: [{ url: "." }],
    paths,
    components: {
      schemas: componentSchemas(),
      responses: Object.fromEntries(
        Object.entries(ERRORS).map(([name, [, meaning]]) => [name, { description: meaning, content }]),
      ),
      securitySchemes: {
        token: { type: "http", scheme: "bearer", description: "An API token, or SIGNALBOX_TOKEN." },
        session: { type: "apiKey", in: "cookie", name: cookieName, description: "Set by POST /session." },
      },
    },
  };
}
