import type { Feature } from "../../runtime/feature";

export const rules = {
  name: "rules",
  namedSchemas: () => import("./console"),
  commands: () => import("./commands"),
  checks: () => import("./checks"),
  routes: () => import("./routes"),
  node: () => import("./node"),
  detectors: () => import("./detectors"),
  remedySteps: () => import("./remedy-steps"),
  gauges: () => import("./status"),
  overview: () => import("./status"),
} satisfies Feature;

export { activate, deactivate, remove } from "./actions/audited";
export { installRules } from "./triggers/install-rules";
export { functionName } from "./triggers/names";
export { pruneRules, removeRule } from "./actions/remove-rule";
export { repairRule } from "./triggers/repair-rule";
export { checkRule, type ResolvedRule } from "./triggers/resolve-rule";
export { confirmedForRule, planRule, readRuleImpact, stoppedJobs } from "./actions/rule-impact";
export { readRuleProblems, replicationAdvice } from "./rule-problems";
export { quoteName, quoteText } from "./sql-text";
export { lockRule } from "./stored-rule";
export { cannotLookUp, didYouMeanTable } from "./table-hints";
export { changeTriggers } from "./triggers/trigger-ddl";
export { isSubscribed } from "./triggers/trigger-health";
export { unchanged, VALUE_FORMATS } from "./triggers/value-formats";
