// What the library's client needs in order to operate. This list is apart from index.ts, since an application's bundler
// would follow that one to every command, detector and page. A test holds the two together.
import type { Feature } from "../runtime/feature";
import { routes as findingRoutes } from "./findings/routes";
import { routes as jobRoutes } from "./jobs/routes";
import { routes as queueRoutes } from "./queues/routes";
import { routes as stepRoutes } from "./steps/routes";

/** The client offers some of these. */
export const operatedRoutes = [...findingRoutes, ...jobRoutes, ...stepRoutes, ...queueRoutes];

/** Every part that those take from a feature, in the order of index.ts. */
export const operatedFeatures: readonly Feature[] = [
  { bulkTarget: () => import("./jobs/bulk-target"), leftovers: () => import("./jobs/leftovers") },
  { reruns: () => import("./fan-out/reruns") },
  { reruns: () => import("./steps/rerun/parts"), jobSteps: () => import("./steps/rerun/parts") },
  { holds: () => import("./queues/holds") },
  { holds: () => import("./rules/holds") },
  { reruns: () => import("./sync-rules/job-parts"), syncWrites: () => import("./sync-rules/job-parts") },
  {
    bulkTarget: () => import("./subscriptions/deliveries/bulk-target"),
    leftovers: () => import("./subscriptions/leftovers"),
    reruns: () => import("./subscriptions/reruns"),
  },
];
