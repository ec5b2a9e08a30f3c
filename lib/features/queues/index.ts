import type { Feature } from "../../runtime/feature";

export const queues = {
  namedSchemas: () => import("./console"),
  commands: () => import("./commands"),
  routes: () => import("./routes"),
  detectors: () => import("./detectors"),
  holds: () => import("./holds"),
  remedySteps: () => import("./remedy-steps"),
} satisfies Feature;

export { getOverrides } from "./controls/overrides";
export { FORGOTTEN_FACTOR } from "./detectors/queue-stalled";
export { behindSentence, describeJobs, harmOfJobs, locationPhrase } from "./detectors/running/describe-jobs";
export { runningJobs } from "./detectors/running/running-jobs";
export { addWorkers, raiseLimit, switchToIo } from "./detectors/room-remedies";
export { getTasks } from "./get-tasks";
export { stuckGroups } from "./detectors/running/stuck-jobs";
export { explainBacklog, type ExplainedBacklog } from "./explain-backlog";
export { queueTable } from "./commands/tables";
