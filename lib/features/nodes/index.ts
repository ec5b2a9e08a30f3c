import type { Feature } from "../../runtime/feature";

export const nodes = {
  namedSchemas: () => import("./console"),
  commands: () => import("./commands"),
  routes: () => import("./routes"),
  detectors: () => import("./detectors"),
  remedySteps: () => import("./remedy-steps"),
} satisfies Feature;

export { liveNodes } from "./detectors/seen-nodes";
export { tasksOf, waitingEvidence, waitingSentence } from "./detectors/waiting-evidence";
export { countWaiting, waitingLanes, type WaitingLane } from "./detectors/waiting-lanes";
export { readNodes, type NodeRow } from "./read-nodes";
export { nodeTable } from "./commands/tables";
