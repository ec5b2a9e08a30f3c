import type { Feature } from "../../runtime/feature";

export const subscriptions = {
  namedSchemas: () => import("./console"),
  routes: () => import("./routes"),
  commands: () => import("./commands"),
  checks: () => import("./checks"),
  bulkTarget: () => import("./deliveries/bulk-target"),
  ownedRows: () => import("./ownership/owned-rows"),
  node: () => import("./node"),
  worker: () => import("./worker"),
  detectors: () => import("./detectors"),
  leftovers: () => import("./leftovers"),
  remedySteps: () => import("./remedy-steps"),
  reruns: () => import("./reruns"),
  gauges: () => import("./status"),
  overview: () => import("./status"),
  release: () => import("./status"),
} satisfies Feature;

export { deliveryOwner } from "./owner";
export { publishSchedules } from "./saving/declared-schedules";
export { loadSaving } from "./saving/load";
export { readDroppedSchedules, readSchedulesOf, type DeclaredSchedule } from "./saving/read-declared";
export { importSubscriptions } from "./csv/import-subscriptions";
export { databaseTime } from "./scheduling/record-occurrences";
export { runNow } from "./scheduling/run-by-hand";
export {
  createSubscription,
  deleteRows,
  updateSubscription,
  upsertSubscription,
} from "./saving/save-subscription";
export { calendarFaults, refuseFaults } from "./saving/check-timing";
export { asWriter } from "./saving/stored-subscription";
export { describeTiming } from "./scheduling/describe-timing";
export { readCalendars, readTiming, withCalendar } from "./scheduling/read-timing";
export { previewRetime, reachedBy, retime, type Retimed, type Retiming } from "./scheduling/retime";
