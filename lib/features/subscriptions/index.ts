import type { Feature } from "../../runtime/feature";
import type * as Saving from "./saving/save-subscription";

export const subscriptions = {
  name: "subscriptions",
  namedSchemas: () => import("./console"),
  // It is the delivery that is rerun, so that its record follows and its report is sent once.
  owns: {
    marks: { deliveryId: true },
    retention: "deliveries",
    noRerun: true,
    hooks: () => import("./job-hooks"),
  },
  routes: () => import("./routes"),
  commands: () => import("./commands"),
  checks: () => import("./checks"),
  bulkTarget: () => import("./deliveries/bulk-target"),
  node: () => import("./node"),
  worker: () => import("./worker"),
  detectors: () => import("./detectors"),
  remedySteps: () => import("./remedy-steps"),
  reruns: () => import("./reruns"),
  gauges: () => import("./status"),
  overview: () => import("./status"),
  release: () => import("./status"),
} satisfies Feature;

export const loadSaving = (): Promise<typeof Saving> => import("./saving/save-subscription");
export { importSubscriptions } from "./csv/import-subscriptions";
export { databaseTime } from "./scheduling/record-occurrences";
export { runNow } from "./scheduling/run-by-hand";
export {
  createSubscription,
  deleteRows,
  updateSubscription,
  upsertSubscription,
} from "./saving/save-subscription";
