import { transaction, type Queryable, type Sql } from "../../../../db/connection";
import { hasJobs, holdClaimed, lockJobs, stopJobs, updateJobs } from "../../../engine/store";
import { lockRule, type StoredRule } from "../stored-rule";
import { actionFor, SWEEP_ACTIONS, type SweepAction, type SwitchedRule } from "./job-actions";

type SweptJob = { id: string; action: SweepAction };

/** Returns how many jobs it released. */
export function releaseJobs(tx: Queryable, name: string): Promise<number> {
  return updateJobs(tx, { rule: name, held: true }, { held: false });
}

async function withPlanned(sql: Queryable, rule: StoredRule): Promise<SwitchedRule> {
  const plans = await sql`select from signalbox.rule_plan where rule = ${rule.name}`;
  return { ...rule, planned: plans.length > 0 };
}

/** Acts in the operator's name, and remembers the jobs for the receipt and for the rerun that activating offers. */
async function applyActions(tx: Queryable, rule: SwitchedRule, jobs: readonly SweptJob[]): Promise<void> {
  const actor = rule.changedBy ?? "signalbox";
  for (const action of SWEEP_ACTIONS) {
    let ids = jobs.filter((job) => job.action === action).map((job) => job.id);
    if (ids.length === 0) continue;
    const holds = action === "hold" || action === "interrupt";
    if (holds) await holdClaimed(tx, ids, actor, { interrupt: action === "interrupt" });
    else {
      // Under a plan, running work items have an action of their own if they are to be killed.
      const spareRunning = rule.planned || !rule.kill;
      const { ended, requested } = await stopJobs(tx, ids, action, actor, { spareRunning });
      ids = ended.concat(requested);
    }
    await tx`
      insert into signalbox.rule_stop (rule, job_ids, offered) values (${rule.name}, ${ids}::bigint[], ${!holds})`;
  }
}

/**
 * Carries out a stored deactivation. It is one transaction, so by the time a node hears of the kills, the workers that
 * they free find nothing of this rule to pick up. Only the first sweep looks at held jobs, of which there may be very many.
 */
export function sweepRule(sql: Sql, name: string, { first } = { first: true }): Promise<void> {
  return transaction(sql, async (tx) => {
    const rule = await withPlanned(tx, await lockRule(tx, name));
    if (rule.state === "active") return;
    const action = actionFor(tx, rule, { first });
    const ofRule = { rule: name, held: first ? undefined : false };
    // The backlog goes first, while no claimed job is locked: nodes would wait on one to store its whole batch.
    if (rule.purge) {
      const backlog = { ...ofRule, claimed: false, where: tx`${action} = 'cancel'`, skipLocked: true };
      await applyActions(
        tx,
        rule,
        await lockJobs<"id", SweptJob>(tx, backlog, ["id"], tx`'cancel' as action`),
      );
    }
    const toHold = { rule: name, held: false, claimed: false, where: tx`${action} = 'hold'` };
    await updateJobs(tx, toHold, { held: true });
    // Once locked, none of the rest can be claimed, given back or retried between the cancel and the kill.
    const rest = { ...ofRule, where: tx`${action} is not null` };
    await applyActions(tx, rule, await lockJobs<"id", SweptJob>(tx, rest, ["id"], tx`${action} as action`));
  });
}

/**
 * Brings into line the jobs of a held or purged rule that are at odds with its switch. A write may commit long after
 * it read the switch, and a job that had only just started at the sweep looked like a waiting one. It writes and locks
 * nothing if there are none.
 *
 * It is asked rule by rule: joined to the rules, it read the whole job table for each, 200 ms at 100,000 jobs.
 */
export async function sweepLateJobs(sql: Sql, rule: StoredRule): Promise<void> {
  if (rule.state !== "held" && !rule.purge) return;
  const action = actionFor(sql, await withPlanned(sql, rule), { first: false });
  if (await hasJobs(sql, { state: "live", rule: rule.name, held: false, where: sql`${action} is not null` }))
    await sweepRule(sql, rule.name, { first: false });
}
