import type { Feature } from "../../runtime/feature";

export const events = {
  consoleService: () => import("./console"),
  changeSignals: () => import("./console"),
  namedSchemas: () => import("./console"),
  routes: () => import("./routes"),
  node: () => import("./node"),
  worker: () => import("./worker"),
  detectors: () => import("./detectors"),
  remedySteps: () => import("./remedy-steps"),
  release: () => import("./release"),
} satisfies Feature;

export { readBufferLag } from "./api/summary";
export { changeAndAudit } from "./change-settings";
export { clientEvents } from "./client-events";
export { NO_JOB, trackedLine } from "./event-line";
export { eventOverrides, readEventSettings, withOverrides } from "./event-settings";
export { tidyEvents } from "./storage/retention";
export { startCollector, type RunningCollector } from "./collector/start-collector";
