import type { Fragment } from "postgres";
import type { Queryable } from "../../../../db/connection";
import { selectJobs } from "../../../engine/store";
import { WRITE_TASK } from "../../../model/sync";
import { UNDO_TASK } from "../../steps/model/step";
import type { StoredRule } from "../stored-rule";

/** In the order that a sweep takes them. `hold` leaves alone a job that has started, and `interrupt` does not. */
export const SWEEP_ACTIONS = ["cancel", "hold", "interrupt", "kill"] as const;
export type SweepAction = (typeof SWEEP_ACTIONS)[number];

/** A rule that is off, and whether its deactivation came with a plan. */
export type SwitchedRule = StoredRule & { planned: boolean };

/** The condition that the job `j` is in the stored plan. Adding the empty set unpacks a large one once, not for each row. */
export function inPlan(sql: Queryable, name: string, part: "running" | "waiting"): Fragment {
  return sql`coalesce(j.id <@ (select ${sql(part)} + '{}'::int8multirange from signalbox.rule_plan where rule = ${name}), false)`;
}

/**
 * Under a purge with a plan, a job that came later is held. What an operator reruns while the rule is off is left to
 * run, and so is a job that was spared. So are the work items and the `onSettled` of either, which have no name.
 */
function heldByPurge(sql: Queryable, { name, kill }: StoredRule): Fragment {
  const exempt = sql`(j.rerun_of is not null or not ${kill}::boolean and ${inPlan(sql, name, "running")})`;
  const parents = selectJobs(sql, { state: "parked", rule: name, where: sql`${exempt} or j.name is null` });
  return sql`(not ${exempt} and (j.name is not null
    or j.item_of is not null and (j.parent_id in (select id from (${parents}) j)) is not true))`;
}

/** With no plan, the first sweep takes every job, and later ones all but those that `heldByPurge` exempts. */
function confirmed(sql: Queryable, rule: SwitchedRule, first: boolean): Record<"kill" | "cancel", Fragment> {
  if (rule.planned)
    return { kill: inPlan(sql, rule.name, "running"), cancel: inPlan(sql, rule.name, "waiting") };
  if (first) return { kill: sql`true`, cancel: sql`true` };
  if (rule.state === "held") return { kill: sql`true`, cancel: sql`false` };
  return {
    kill: sql`(j.name is not null and (j.rerun_of is null or j.stop = 'cancel'))`,
    cancel: sql`(j.name is not null and j.rerun_of is null and j.attempts = 0)`,
  };
}

/** An expression: the action that brings the job `j` into line with its rule's switch, or null. */
export function actionFor(sql: Queryable, rule: SwitchedRule, { first }: { first: boolean }): Fragment {
  const { kill, cancel } = confirmed(sql, rule, first);
  const toHold =
    rule.state === "held" ? sql`true` : rule.planned && rule.purge ? heldByPurge(sql, rule) : sql`false`;
  // To stop an undo would leave its job half undone, so it is at most held.
  return sql`case
    when j.task = ${UNDO_TASK} then case
      when ${rule.state === "held"}::boolean and not j.held and j.state in ('scheduled', 'ready') then 'hold' end
    when j.state = 'running' then case
      when not ${rule.kill}::boolean then null
      when ${kill} then case when j.stop is distinct from 'kill' or j.stop_holds then 'kill' end
      when j.stop is distinct from 'kill' and j.task <> ${WRITE_TASK} and ${toHold} then 'interrupt' end
    when ${rule.purge}::boolean and ${cancel} then case when j.stop is null or j.stop_holds then 'cancel' end
    when not j.held and j.state <> 'parked' and j.stop is null and j.task <> ${WRITE_TASK} and ${toHold} then 'hold' end`;
}
