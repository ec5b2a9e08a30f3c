import type { Feature } from "../../runtime/feature";

export const findings = {
  consoleService: () => import("./console"),
  changeSignals: () => import("./console"),
  namedSchemas: () => import("./console"),
  commands: () => import("./commands"),
  routes: () => import("./routes"),
  node: () => import("./node"),
  remedySteps: () => import("./remedy-steps"),
  release: () => import("./release"),
} satisfies Feature;

export type { Detector, Observation, Pass } from "./detector";
export {
  codeInStack,
  blamedCode,
  describeFailure,
  errorLine,
  failedStep,
  inSteps,
  jobHref,
  messageLine,
  named,
  placeOf,
  stepFacts,
  type Failure,
} from "./evidence";
export type { Harmed, Hold, Incident, LeftoverPart } from "./leftovers/part";
export type { FindingEvent, FindingListener } from "./listeners";
export { asViewersSee } from "./mask-finding";
export { previewed, type Offer, type RemedyStep } from "./model/remedy";
export { applyRemedy } from "./remedies/apply-remedy";
export { refuseIfCompleted, secondRun } from "./remedies/refuse-second-run";
export {
  planIds,
  plannedIds,
  type StepCall,
  type StepHandler,
  type StepHandlers,
  type StepPlan,
  type StepResult,
} from "./remedies/step";
export type { Happening } from "./report/read-post-mortem";
export { readOpenFindings, toFinding } from "./stored-finding";
export { thresholdsOf, type Thresholds } from "./thresholds";
export { detectIfUnwatched, type Detected } from "./watcher/preview-pass";
export { findingLines, type Unrecorded } from "./commands/finding-lines";
