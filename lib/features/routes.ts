import { sessionRoutes } from "../server/access/session-routes";
import { tokenRoutes } from "../server/access/token-routes";
import { userRoutes } from "../server/access/user-routes";
import { auditRoutes } from "../server/audit/routes";
import { bulkRoutes } from "../server/bulk/routes";
import { openApiRoute } from "../server/openapi/routes";
import type { Route } from "../server/route";
import { streamRoutes } from "../server/stream/routes";
import { alertRoutes } from "./alerts/routes";
import { eventRoutes } from "./events/routes";
import { fanOutRoutes } from "./fan-out/routes";
import { findingRoutes } from "./findings/routes";
import { engineRoutes } from "./hold/routes";
import { jobActionRoutes } from "./jobs/action-routes";
import { callbackRoutes } from "./jobs/callback-routes";
import { jobReadRoutes } from "./jobs/read-routes";
import { transactionRoutes } from "./jobs/transactions/routes";
import { lookBackRoutes } from "./look-back/routes";
import { metricRoutes } from "./metrics/routes";
import { nodeRoutes } from "./nodes/routes";
import { overviewRoutes } from "./overview/routes";
import { controlRoutes } from "./queues/controls/routes";
import { queueRoutes } from "./queues/routes";
import { ruleRoutes } from "./rules/routes";
import { csvRoutes } from "./subscriptions/api/csv-routes";
import { scheduleRoutes } from "./subscriptions/api/schedule-routes";
import { deliveryRoutes } from "./subscriptions/deliveries/routes";
import { subscriptionRoutes } from "./subscriptions/routes";
import { recordRoutes } from "./sync-rules/routes";

/** Every route under `/api/v1`. */
export const routes: Route[] = [
  ...sessionRoutes,
  ...userRoutes,
  ...tokenRoutes,
  ...overviewRoutes,
  ...lookBackRoutes,
  ...findingRoutes,
  ...jobReadRoutes,
  ...jobActionRoutes,
  ...fanOutRoutes,
  ...callbackRoutes,
  ...transactionRoutes,
  ...nodeRoutes,
  ...queueRoutes,
  ...controlRoutes,
  ...engineRoutes,
  ...alertRoutes,
  ...auditRoutes,
  ...bulkRoutes,
  ...streamRoutes,
  ...metricRoutes,
  openApiRoute(() => routes),
  ...ruleRoutes,
  ...recordRoutes,
  ...subscriptionRoutes,
  ...csvRoutes,
  ...scheduleRoutes,
  ...deliveryRoutes,
  ...eventRoutes,
];
