import type { Feature } from "../../runtime/feature";

export const rules = {
  namedSchemas: () => import("./console"),
  commands: () => import("./commands"),
  checks: () => import("./checks"),
  routes: () => import("./routes"),
  node: () => import("./node"),
  detectors: () => import("./detectors"),
  holds: () => import("./holds"),
  remedySteps: () => import("./remedy-steps"),
  gauges: () => import("./status"),
  overview: () => import("./status"),
} satisfies Feature;

export { activateRule } from "./actions/activate-rule";
export { pruneRules, removeRule } from "./actions/remove-rule";
export { readRuleImpact } from "./actions/rule-impact";
export { lockRule } from "./stored-rule";
export { cannotLookUp, didYouMeanTable } from "./table-hints";
export { changeTriggers } from "./triggers/trigger-ddl";
export { unchanged, VALUE_FORMATS } from "./triggers/value-formats";
