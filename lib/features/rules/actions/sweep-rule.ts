import { transaction, type Queryable, type Sql } from "../../../../db/connection";
import { hasJobs, holdClaimed, lockJobs, stopJobs, updateJobs } from "../../../engine/store";
import { lockRule, type StoredRule } from "../stored-rule";
import { actionFor, type JobAction, type SwitchedRule } from "./job-actions";

interface Needy {
  id: string;
  need: JobAction;
}

/** Returns how many jobs it released. */
export function releaseJobs(tx: Queryable, name: string): Promise<number> {
  return updateJobs(tx, { rule: name, held: true }, { held: false });
}

async function withPlanned(sql: Queryable, rule: StoredRule): Promise<SwitchedRule> {
  const plans = await sql`select from signalbox.rule_plan where rule = ${rule.name}`;
  return { ...rule, planned: plans.length > 0 };
}

/** Acts in the operator's name, and remembers the jobs for the receipt and for the rerun that activating offers. */
async function meetNeeds(tx: Queryable, rule: SwitchedRule, jobs: readonly Needy[]): Promise<void> {
  const actor = rule.changedBy ?? "signalbox";
  for (const need of ["cancel", "hold", "interrupt", "kill"] as const) {
    let ids = jobs.filter((job) => job.need === need).map((job) => job.id);
    if (ids.length === 0) continue;
    const holds = need === "hold" || need === "interrupt";
    if (holds) await holdClaimed(tx, ids, actor, { interrupt: need === "interrupt" });
    else {
      // Under a plan, running work items have a need of their own if they are to be killed.
      const spareRunning = rule.planned || !rule.kill;
      const { ended, requested } = await stopJobs(tx, ids, need, actor, { spareRunning });
      ids = ended.concat(requested);
    }
    await tx`
      insert into signalbox.rule_stop (rule, job_ids, offered) values (${rule.name}, ${ids}::bigint[], ${!holds})`;
  }
}

/**
 * It is one transaction, so by the time a node hears of the kills, the workers that they free find nothing of this
 * rule to pick up. Only the first sweep looks at held jobs, of which there may be very many.
 */
function sweep(sql: Sql, name: string, first: boolean): Promise<void> {
  return transaction(sql, async (tx) => {
    const rule = await withPlanned(tx, await lockRule(tx, name));
    if (rule.state === "active") return;
    const need = actionFor(tx, rule, { first });
    const ofRule = { rule: name, held: first ? undefined : false };
    // The backlog goes first, while no claimed job is locked: nodes would wait on one to store its whole batch.
    if (rule.purge) {
      const backlog = { ...ofRule, claimed: false, where: tx`${need} = 'cancel'`, skipLocked: true };
      await meetNeeds(tx, rule, await lockJobs<"id", Needy>(tx, backlog, ["id"], tx`'cancel' as need`));
    }
    await updateJobs(
      tx,
      { rule: name, held: false, claimed: false, where: tx`${need} = 'hold'` },
      { held: true },
    );
    // Once locked, none of the rest can be claimed, given back or retried between the cancel and the kill.
    const rest = { ...ofRule, where: tx`${need} is not null` };
    await meetNeeds(tx, rule, await lockJobs<"id", Needy>(tx, rest, ["id"], tx`${need} as need`));
  });
}

/** Carries out a deactivation that has just been stored. */
export function sweepRule(sql: Sql, name: string): Promise<void> {
  return sweep(sql, name, true);
}

/**
 * Brings into line the jobs of a held or purged rule that are at odds with its switch. A write may commit long after
 * it read the switch, and a job that had only just started at the sweep looked like a waiting one. It writes and locks
 * nothing if there are none.
 *
 * It is asked rule by rule: joined to the rules, it read the whole job table for each, 200 ms at 100,000 jobs.
 */
export async function sweepStrays(sql: Sql, rule: StoredRule): Promise<void> {
  if (rule.state !== "held" && !rule.purge) return;
  const need = actionFor(sql, await withPlanned(sql, rule), { first: false });
  if (await hasJobs(sql, { state: "live", rule: rule.name, held: false, where: sql`${need} is not null` }))
    await sweep(sql, rule.name, false);
}
