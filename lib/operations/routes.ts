import { alertRoutes } from "../features/alerts/routes";
import { eventRoutes } from "../features/events/routes";
import { fanOutRoutes } from "../features/fan-out/routes";
import { findingRoutes } from "../features/findings/routes";
import { engineRoutes } from "../features/hold/routes";
import { jobActionRoutes } from "../features/jobs/action-routes";
import { callbackRoutes } from "../features/jobs/callback-routes";
import { jobReadRoutes } from "../features/jobs/read-routes";
import { transactionRoutes } from "../features/jobs/transactions/routes";
import { lookBackRoutes } from "../features/look-back/routes";
import { metricRoutes } from "../features/metrics/routes";
import { nodeRoutes } from "../features/nodes/routes";
import { overviewRoutes } from "../features/overview/routes";
import { controlRoutes } from "../features/queues/controls/routes";
import { queueRoutes } from "../features/queues/routes";
import { ruleRoutes } from "../features/rules/routes";
import { csvRoutes } from "../features/subscriptions/api/csv-routes";
import { scheduleRoutes } from "../features/subscriptions/api/schedule-routes";
import { deliveryRoutes } from "../features/subscriptions/deliveries/routes";
import { subscriptionRoutes } from "../features/subscriptions/routes";
import { recordRoutes } from "../features/sync-rules/routes";
import { sessionRoutes } from "./access/session-routes";
import { tokenRoutes } from "./access/token-routes";
import { userRoutes } from "./access/user-routes";
import { auditRoutes } from "./audit/routes";
import { bulkRoutes } from "./bulk/routes";
import { openApiRoute } from "./openapi/routes";
import type { Route } from "./route";
import { streamRoutes } from "./stream/routes";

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
