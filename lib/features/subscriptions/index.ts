import type { Feature } from "../../runtime/feature";

export const subscriptions = {
  name: "subscriptions",
  namedSchemas: () => import("./console"),
  routes: () => import("./routes"),
} satisfies Feature;

export { removeSubscription } from "./api/remove-subscription";
export { describeProblem } from "./csv/import-error";
export { importSubscriptions } from "./csv/import-subscriptions";
export { publishSchedules } from "./declared-schedules";
export { deliveriesTarget } from "./deliveries/bulk-target";
export { describeCron } from "./describe-schedule";
export { IS_DROPPED } from "./dropped-schedules";
export { readHerds, spreadHerds, toSpread } from "./herds";
export { databaseTime } from "./record-occurrences";
export { renderDelivery } from "./render-delivery";
export { rerunDeliveries, rerunDelivery } from "./rerun-deliveries";
export { runNow } from "./run-by-hand";
export { createSubscription, deleteRows, updateSubscription, upsertSubscription } from "./save-subscription";
export { startScheduler } from "./scheduler";
export type { SendDelivery } from "./send-delivery";
export { startSubscriptionChores } from "./subscription-chores";
