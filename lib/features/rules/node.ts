import type { NodePart } from "../../engine/node/node-part";
import { createLog } from "../../runtime/logger";
import { startRuleChores } from "./rule-chores";
import { installRules } from "./triggers/install-rules";

export const node: NodePart = {
  async publish(sql, { rules }, signal): Promise<void> {
    const onWait = (reason: string): void => createLog("rules").warn(`${reason}. Trying again.`);
    await installRules(sql, rules, { signal, onWait });
  },
  declares: ({ rules }) => ({ rules: rules.map((rule) => rule.name) }),
  chores: [{ start: ({ sql, log }) => startRuleChores(sql, log) }],
};
