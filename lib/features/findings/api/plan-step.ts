import type postgres from "postgres";
import type { Queryable } from "../../../../db/connection";
import type { Effect } from "../../../model/effects";
import { bulkEffects } from "../../../server/bulk/model/effects";
import { intentOf, planBulk } from "../../../server/bulk/plan-bulk";
import { readIdSet, sizeOf } from "../../../server/plans/id-set";
import type { Intent, Rows } from "../../../server/plans/plan";
import { planRule } from "../../rules";
import { activationEffects, deactivationEffects, removalEffects } from "../../rules/model/effects";
import { toSpread } from "../../subscriptions";
import type { DataStep, RemedyStep } from "../model/remedy";

export interface StepPlan {
  rows: Rows;
  /** None for a step that acts on a setting, a node or a session, and so has nothing to count. */
  effects?: Effect[];
}

/** All of a step but its rows. If that has changed since the preview, such as the limit to set, it is not applied. */
export function intentOfStep(step: RemedyStep): Intent {
  return step.do === "bulk" ? intentOf(step.request) : { ...step, ids: undefined };
}

export function toKill(sql: Queryable, ids: readonly string[]): postgres.Fragment {
  return sql`select id from signalbox.job where id = any (${ids}::int8[]) and (claim is not null or state = 'parked')`;
}

export function toDismiss(
  sql: Queryable,
  { state, cause, ids, exceptLatest }: Extract<DataStep, { do: "dismiss-deliveries" }>,
): postgres.Fragment {
  const reported = sql`
    signalbox.delivery where state in ('failed', 'missed') and not dismissed and state = ${state} and cause = ${cause}
      ${ids ? sql`and id = any (${ids}::int8[])` : sql``}`;
  if (!exceptLatest) return sql`select id from ${reported}`;
  // That of a subscription which has been deleted cannot be rerun.
  const latest = sql`
    select distinct on (subscription_id) id from ${reported} and subscription_id in (select id from signalbox.subscription)
    order by subscription_id, due_at desc`;
  return sql`select id from ${reported} and (id in (${latest})) is not true`;
}

/** What a step would touch now. */
export async function planStep(sql: Queryable, step: RemedyStep): Promise<StepPlan> {
  async function on(query: postgres.Fragment, verb: Effect[0], noun: string): Promise<StepPlan> {
    const rows = await readIdSet(sql, query);
    return { rows: { rows }, effects: [[verb, sizeOf(rows), noun]] };
  }
  switch (step.do) {
    case "deactivate-rule": {
      const { rows, counts } = await planRule(sql, step.rule);
      return { rows, effects: deactivationEffects(counts, { hold: false, ...step }) };
    }
    case "activate-rule": {
      const { rows, counts } = await planRule(sql, step.rule);
      return { rows, effects: activationEffects(counts, step.rerun ?? false) };
    }
    case "remove-rule": {
      const { rows, counts } = await planRule(sql, step.rule);
      return { rows, effects: removalEffects(counts) };
    }
    case "bulk": {
      const { rows, fitting, workItems } = await planBulk(sql, step.request);
      return { rows, effects: bulkEffects(step.request, fitting, workItems) };
    }
    case "kill-jobs":
      return on(toKill(sql, step.ids), "kill", "running job");
    case "dismiss-deliveries":
      return on(toDismiss(sql, step), "stop reporting", `${step.state} delivery`);
    case "spread-subscriptions":
      return on(toSpread(sql, step.herdSize, step.spread), "spread", "subscription");
    default:
      return { rows: {} };
  }
}
