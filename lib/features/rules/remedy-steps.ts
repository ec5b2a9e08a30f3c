import type { Sql } from "../../../db/connection";
import type { Effect } from "../../model/text/effects";
import type { StepHandlers, StepPlan } from "../findings";
import { activateRule } from "./actions/activate-rule";
import { deactivateRule } from "./actions/deactivate-rule";
import { removeRule } from "./actions/remove-rule";
import { confirmedForRule, planRule } from "./actions/rule-impact";
import { activationEffects, deactivationEffects, removalEffects, type RuleCounts } from "./model/effects";
import { repairRule } from "./triggers/repair-rule";

declare module "../findings/model/remedy" {
  interface StepFields {
    "deactivate-rule": { rule: string; kill: boolean; purge: boolean; hold?: boolean };
    "activate-rule": { rule: string; rerun?: boolean };
    "remove-rule": { rule: string };
    "repair-rule": { rule: string };
  }
}

async function planOf(
  sql: Sql,
  rule: string,
  effectsOf: (counts: RuleCounts) => Effect[],
): Promise<StepPlan> {
  const { rows, counts } = await planRule(sql, rule);
  return { rows, effects: effectsOf(counts), actsWithoutRows: true };
}

export const remedySteps: StepHandlers = {
  "deactivate-rule": {
    plan: ({ sql }, { rule, kill, purge, hold = false }) =>
      planOf(sql, rule, (counts) => deactivationEffects(counts, { kill, purge, hold })),
    async run(call, { rule, kill, purge, hold = false }) {
      const confirmed = confirmedForRule(call.plan, call.intent);
      return { did: (await deactivateRule(call, rule, { kill, purge, hold }, confirmed)).message };
    },
  },
  "activate-rule": {
    plan: ({ sql }, { rule, rerun = false }) => planOf(sql, rule, (all) => activationEffects(all, rerun)),
    async run({ sql, actor, audit, plan, intent }, { rule, rerun = false }) {
      const confirmed = confirmedForRule(plan, intent);
      return { did: (await activateRule(sql, rule, { rerun }, actor, { audit, confirmed })).message };
    },
  },
  "remove-rule": {
    plan: ({ sql }, { rule }) => planOf(sql, rule, removalEffects),
    async run({ sql, actor, audit, plan, intent }, { rule }) {
      const confirmed = confirmedForRule(plan, intent);
      return { did: (await removeRule(sql, rule, actor, { audit, confirmed })).message };
    },
  },
  "repair-rule": {
    async run({ sql, audit }, { rule }) {
      await repairRule(sql, rule, audit);
      return { did: `restored the trigger of rule ${rule}` };
    },
  },
};
