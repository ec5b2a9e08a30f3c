import { sessionRoutes } from "./access/routes";
import { auditRoutes } from "./audit/routes";
import { bulkRoutes } from "./bulk/routes";
import type { Route } from "./route";
import { ruleRoutes } from "./rules/routes";
import { streamRoutes } from "./stream/routes";

/** Every route under `/api/v1`. */
export const routes: Route[] = [
  ...sessionRoutes,
  ...auditRoutes,
  ...bulkRoutes,
  ...streamRoutes,
  ...ruleRoutes,
];
