import type { Feature } from "../../runtime/feature";

export const rules = {
  name: "rules",
  routes: () => import("./routes"),
} satisfies Feature;

export { activateRule } from "./activate-rule";
export { activate, deactivate, remove } from "./api/rule-actions";
export { installRules } from "./install-rules";
export { functionName } from "./names";
export { pruneRules, removeRule } from "./remove-rule";
export { repairRule } from "./repair-rule";
export { checkRule, type ResolvedRule } from "./resolve-rule";
export { startRuleChores } from "./rule-chores";
export { confirmedForRule, planRule, readRuleImpact, stoppedJobs } from "./rule-impact";
export { readRuleProblems, replicationAdvice } from "./rule-problems";
export { quoteName, quoteText } from "./sql-text";
export { lockRule } from "./stored-rule";
export { changeTriggers } from "./trigger-ddl";
export { isSubscribed } from "./trigger-health";
export { VALUE_FORMATS } from "./value-formats";
