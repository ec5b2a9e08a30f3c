import type { StepHandlers } from "../findings";
import { activate, deactivate, remove } from "./actions/audited";
import { confirmedForRule, planRule } from "./actions/rule-impact";
import { activationEffects, deactivationEffects, removalEffects } from "./model/effects";
import { repairRule } from "./triggers/repair-rule";

declare module "../findings/model/remedy" {
  interface StepFields {
    "deactivate-rule": { rule: string; kill: boolean; purge: boolean; hold?: boolean };
    "activate-rule": { rule: string; rerun?: boolean };
    "remove-rule": { rule: string };
    "repair-rule": { rule: string };
  }
}

export const remedySteps: StepHandlers = {
  "deactivate-rule": {
    async plan({ sql }, { rule, kill, purge, hold = false }) {
      const { rows, counts } = await planRule(sql, rule);
      return { rows, effects: deactivationEffects(counts, { kill, purge, hold }), actsWithoutRows: true };
    },
    async run(call, { rule, kill, purge, hold = false }) {
      const confirmed = confirmedForRule(call.plan, call.intent);
      return { did: (await deactivate(call, rule, { kill, purge, hold }, confirmed)).message };
    },
  },
  "activate-rule": {
    async plan({ sql }, { rule, rerun = false }) {
      const { rows, counts } = await planRule(sql, rule);
      return { rows, effects: activationEffects(counts, rerun), actsWithoutRows: true };
    },
    async run(call, { rule, rerun = false }) {
      return {
        did: (await activate(call, rule, { rerun }, confirmedForRule(call.plan, call.intent))).message,
      };
    },
  },
  "remove-rule": {
    async plan({ sql }, { rule }) {
      const { rows, counts } = await planRule(sql, rule);
      return { rows, effects: removalEffects(counts), actsWithoutRows: true };
    },
    async run(call, { rule }) {
      return { did: (await remove(call, rule, confirmedForRule(call.plan, call.intent))).message };
    },
  },
  "repair-rule": {
    async run({ sql, audit }, { rule }) {
      await repairRule(sql, rule, (tx) => audit(tx, { action: "rule.repair", target: rule }));
      return { did: `restored the trigger of rule ${rule}` };
    },
  },
};
