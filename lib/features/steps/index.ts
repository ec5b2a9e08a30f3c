import type { Feature } from "../../runtime/feature";

export const steps = {
  routes: () => import("./routes"),
  namedSchemas: () => import("./console"),
  changeSignals: () => import("./console"),
  commands: () => import("./commands"),
  node: () => import("./node"),
  worker: () => import("./worker"),
  detectors: () => import("./detectors"),
  remedySteps: () => import("./remedy-steps"),
  reruns: () => import("./rerun/parts"),
  jobSteps: () => import("./rerun/parts"),
} satisfies Feature;

export { outermostFailedParents } from "./children/rerun-children";
export { checkMessage, sendMessage } from "./messages/send-message";
export { stepOwners } from "./owner";
export { dropMessages, hurrySteps, isWaking } from "./testing/test-box";
export { FakeSteps, type FakeStepsParts } from "./testing/fake-steps";
