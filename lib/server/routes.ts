import { loadParts, type Feature } from "../runtime/feature";
import { sessionRoutes } from "./access/session-routes";
import { tokenRoutes } from "./access/token-routes";
import { userRoutes } from "./access/user-routes";
import { auditRoutes } from "./audit/routes";
import { bulkRoutes } from "./bulk/routes";
import { openApiRoute } from "./openapi/routes";
import type { Route } from "./route";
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
  const routes: Route[] = [
    ...serverRoutes,
    ...(await loadParts(features, "routes")).flat(),
    openApiRoute(() => routes),
  ];
  return routes;
}
