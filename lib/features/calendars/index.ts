import type { Feature } from "../../runtime/feature";

/** Calendars and shared schedules. The subscriptions read them, and follow each change by `retime`. */
export const calendars = {
  namedSchemas: () => import("./console"),
  routes: () => import("./routes"),
  commands: () => import("./commands"),
  checks: () => import("./checks"),
  node: () => import("./node"),
  detectors: () => import("./detectors"),
} satisfies Feature;
