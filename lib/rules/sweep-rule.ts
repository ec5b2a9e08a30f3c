import { transaction, type Queryable, type Sql } from "../../db/connection";
import { notify } from "../../db/notifications";
import { stopJobs, type StopAction, type Stops } from "../jobs/stop-jobs";
import { lockRule, type StoredRule } from "./lock-rule";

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
    if (rule.purge) {
      await stop(
        await tx`select id from signalbox.job where rule = ${name} and claim is null for update skip locked`,
        "cancel",
      );
    }
    if (rule.state === "held") await holdJobs(tx, name);
    if (!rule.kill && !rule.purge) return stops;

    // Once locked, none of the rest can be claimed, given back or retried between the cancel and the kill.
    const rest = await tx<{ id: string; running: boolean }[]>`
      select id, state = 'running' as running from signalbox.job
      where rule = ${name} and (${rule.purge}::boolean or state = 'running') order by id for update`;
    const [running, waiting] = [rest.filter((job) => job.running), rest.filter((job) => !job.running)];
    await stop(waiting, "cancel");
    if (rule.kill) await stop(running, "kill");
    return stops;
  });
}

/**
 * The jobs that are at odds with their rule's switch, and what each needs. A write may commit long after it read
 * the switch, and a job that had only just started at the sweep looked like a waiting one.
 *
 * What an operator reruns while the rule is off is left to run, and so is the retry of a job that was spared.
 */
function strays(sql: Queryable): ReturnType<Queryable> {
  return sql`
    select r.name as rule, j.id, j.need from signalbox.rule r cross join lateral (
      select id, 'release' as need from signalbox.job where r.state = 'active' and rule = r.name and held
      union all
      select id, case
        when state = 'running' then case
          when r.kill and stop is distinct from 'kill'
            and (r.state = 'held' or (r.purge and (rerun_of is null or stop = 'cancel'))) then 'kill' end
        when r.state = 'held' then case when state in ('scheduled', 'ready') then 'hold' end
        when rerun_of is null and attempts = 0 and stop is null then 'cancel' end
      from signalbox.job where (r.state = 'held' or r.purge) and rule = r.name and not held
    ) j where j.need is not null`;
}

export async function rulesWithStrays(sql: Queryable): Promise<string[]> {
  const rows = await sql<{ rule: string }[]>`select distinct rule from (${strays(sql)}) s`;
  return rows.map((row) => row.rule);
}

/** Brings a rule's stray jobs into line with its switch. Safe to run at any time, from any process. */
export function sweepStrays(sql: Sql, name: string): Promise<Stops> {
  return transaction(sql, async (tx) => {
    const rule = await lockRule(tx, name);
    const { stop, stops } = stopperFor(tx, rule);
    const jobs = await tx<{ id: string; need: string }[]>`
      select id, need from (${strays(tx)}) s where rule = ${name}`;
    const needing = (need: string): { id: string }[] => jobs.filter((job) => job.need === need);
    if (needing("release").length) await releaseJobs(tx, name);
    if (needing("hold").length) await holdJobs(tx, name);
    await stop(needing("cancel"), "cancel");
    await stop(needing("kill"), "kill");
    return stops;
  });
}
