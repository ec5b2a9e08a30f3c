import { transaction, type Queryable, type Sql } from "../../db/connection";
import { notify } from "../../db/notifications";
import { stopJobs, type StopAction, type Stops } from "../jobs/stop-jobs";
import { lockRule, type StoredRule } from "./stored-rule";

async function holdJobs(tx: Queryable, name: string): Promise<void> {
  await tx`
    update signalbox.job set held = true, state = 'scheduled'
    where rule = ${name} and not held and state in ('scheduled', 'ready')`;
}

/** Returns how many jobs it released. */
export async function releaseJobs(tx: Queryable, name: string): Promise<number> {
  const { count } = await tx`
    update signalbox.job
    set held = false, state = case when run_at <= now() and behind is null then 'ready' else state end
    where rule = ${name} and held`;
  if (count) await Promise.all([notify(tx, "jobs"), notify(tx, "scheduled")]);
  return count;
}

interface Stopper {
  stop(jobs: readonly { id: string }[], action: StopAction): Promise<void>;
  stops: Stops;
}

/** Stops jobs in the operator's name, and remembers them for the rerun that activating offers. */
function stopperFor(tx: Queryable, rule: StoredRule): Stopper {
  const stops: Stops = { ended: [], requested: [] };
  async function stop(jobs: readonly { id: string }[], action: StopAction): Promise<void> {
    if (!jobs.length) return;
    const ids = jobs.map((job) => job.id);
    const { ended, requested } = await stopJobs(tx, ids, action, rule.changedBy ?? "signalbox");
    await tx`
      insert into signalbox.rule_stop (rule, job_ids) values (${rule.name}, ${ended.concat(requested)}::bigint[])`;
    stops.ended = stops.ended.concat(ended);
    stops.requested = stops.requested.concat(requested);
  }
  return { stop, stops };
}

/**
 * Carries out a deactivation that has just been stored. It is one transaction, so by the time a node hears of
 * the kills, the workers that they free find nothing of this rule to pick up.
 */
export function sweepRule(sql: Sql, name: string): Promise<Stops> {
  return transaction(sql, async (tx) => {
    const rule = await lockRule(tx, name);
    const { stop, stops } = stopperFor(tx, rule);
    // The backlog goes first, while no claimed job is locked: nodes would wait on one to store its whole batch.
    // A purge reaches work items through their parents, so that the rerun on activating does not run them twice.
    if (rule.purge) {
      await stop(
        await tx`
          select id from signalbox.job where rule = ${name} and claim is null and item_of is null for update skip locked`,
        "cancel",
      );
    }
    if (rule.state === "held") await holdJobs(tx, name);
    if (!rule.kill && !rule.purge) return stops;

    // Once locked, none of the rest can be claimed, given back or retried between the cancel and the kill.
    const rest = await tx<{ id: string; running: boolean }[]>`
      select id, state = 'running' as running from signalbox.job
      where rule = ${name} and case when ${rule.purge}::boolean then item_of is null else state = 'running' end
      order by id for update`;
    const [running, waiting] = [rest.filter((job) => job.running), rest.filter((job) => !job.running)];
    await stop(waiting, "cancel");
    if (rule.kill) await stop(running, "kill");
    return stops;
  });
}

interface Stray {
  id: string;
  need: "hold" | "cancel" | "kill";
}

/**
 * The jobs of a held or purged rule that are at odds with its switch. A write may commit long after it read the
 * switch, and a job that had only just started at the sweep looked like a waiting one. What an operator reruns
 * while the rule is off is left to run, and so is the retry of a job that was spared. So are the work items and
 * the `onSettled` of either, which have no name of their own.
 *
 * It is asked rule by rule: joined to the rules, it read the whole job table for each, 200 ms at 100,000 jobs.
 */
async function findStrays(sql: Queryable, rule: StoredRule): Promise<Stray[]> {
  const held = rule.state === "held";
  if (!held && !rule.purge) return [];
  return sql<Stray[]>`
    select id, need from (
      select id, case
        when state = 'running' then case
          when ${rule.kill}::boolean and stop is distinct from 'kill'
            and (${held}::boolean or rerun_of is null or stop = 'cancel') then 'kill' end
        when ${held}::boolean then case when state in ('scheduled', 'ready') then 'hold' end
        when rerun_of is null and attempts = 0 and stop is null then 'cancel' end as need
      from signalbox.job where rule = ${rule.name} and not held and (${held}::boolean or name is not null)
    ) jobs where need is not null`;
}

/** Brings a rule's stray jobs into line with its switch. It writes and locks nothing if there are none. */
export async function sweepStrays(sql: Sql, seen: StoredRule): Promise<Stops> {
  if (!(await findStrays(sql, seen)).length) return { ended: [], requested: [] };
  return transaction(sql, async (tx) => {
    const rule = await lockRule(tx, seen.name);
    const { stop, stops } = stopperFor(tx, rule);
    const strays = await findStrays(tx, rule);
    const needing = (need: Stray["need"]): Stray[] => strays.filter((job) => job.need === need);
    if (needing("hold").length) await holdJobs(tx, rule.name);
    await stop(needing("cancel"), "cancel");
    await stop(needing("kill"), "kill");
    return stops;
  });
}
