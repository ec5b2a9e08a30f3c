import type { Feature } from "../../runtime/feature";

export const jobs = {
  node: () => import("./node"),
  namedSchemas: () => import("./console"),
  commands: () => import("./commands"),
  bulkTarget: () => import("./bulk-target"),
  routes: () => import("./routes"),
  detectors: () => import("./detectors"),
  leftovers: () => import("./leftovers"),
  remedySteps: () => import("./remedy-steps"),
} satisfies Feature;

export { readErrorGroups } from "./error-groups";
export { blocksKey, heldKeys, readFailingHeads } from "./blocked-keys";
export type { JobSteps } from "./job-steps";
export type { Reruns } from "./rerun/part";
export type { SyncWrites } from "./transactions/list-transactions";
