import { packageManifest } from "../../../db/package-root";
import { changeSchema, countSchema, errorReplySchema } from "../../model/api/common";
import { auditEntrySchema } from "../audit/model";
import { bulkPreviewSchema, bulkSchema } from "../bulk/model/api";
import type { Route } from "../route";
import { describeRoute, ERRORS } from "./describe-route";
import { replySchema, type NamedSchemas } from "./json-schema";

const OWN_SCHEMAS = {
  AuditEntry: auditEntrySchema,
  Bulk: bulkSchema,
  BulkPreview: bulkPreviewSchema,
  Change: changeSchema,
  Count: countSchema,
  ErrorReply: errorReplySchema,
};

/** The server's own and the features', sorted by name. */
export function namedSchemas(ofFeatures: NamedSchemas[]): NamedSchemas {
  const named: NamedSchemas = Object.assign({}, OWN_SCHEMAS, ...ofFeatures);
  return Object.fromEntries(Object.entries(named).sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** OpenAPI 3.1, made from the schemas that the routes check their input with and declare their replies by. */
export function openApiDocument(
  routes: readonly Route[],
  cookieName: string,
  schemas: NamedSchemas[],
): object {
  const { version, description, license } = packageManifest();
  const named = namedSchemas(schemas);

  const paths: Record<string, Record<string, object>> = {};
  for (const route of routes) {
    const methods = (paths[route.path.replace(/:(\w+)/g, "{$1}")] ??= {});
    methods[route.method.toLowerCase()] = describeRoute(route, named);
  }

  const content = { "application/json": { schema: replySchema(errorReplySchema, named) } };
  return {
    openapi: "3.1.0",
    info: { title: "Signalbox", version, description, license: { name: license, identifier: license } },
    // Relative to this document, so that it holds behind any proxy and under any path prefix.
    servers: [{ url: "." }],
    paths,
    components: {
      schemas: Object.fromEntries(
        Object.entries(named).map(([name, schema]) => [name, replySchema(schema, named, true)]),
      ),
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
