import { transaction, type Queryable, type Sql } from "../../db/connection";
import { notify } from "../../db/notifications";
import type { DeactivateRule, RuleDeactivated } from "../model/api/rules";
import { SignalboxError } from "../model/errors";
import { deactivationReceipt } from "../model/rule-effects";
import { rangesOf } from "../plans/id-set";
import { poll } from "../runtime/poll";
import { inPlan } from "./job-needs";
import type { RuleRows } from "./rule-impact";
import { lockRule, readRule } from "./stored-rule";
import { sweepRule, sweepStrays } from "./sweep-rule";

const WRITERS_MS = 1000;
const ANSWER_MS = 5000;

/** The first half of a deactivation. It is committed apart, so that writers stop adding to the backlog at once. */
export function switchRuleOff(
  sql: Queryable,
  name: string,
  { kill, purge, hold }: DeactivateRule,
  actor: string,
  confirmed?: RuleRows,
): Promise<void> {
  return transaction(sql, async (tx) => {
    const { definition } = await lockRule(tx, name);
    if (hold && definition.when !== "async") {
      throw new SignalboxError("invalid", `hold: "${name}" is a sync rule, which has no jobs to hold.`);
    }
    await tx`
      update signalbox.rule
      set state = ${hold ? "held" : "inactive"}, kill = ${kill}, purge = ${purge}, changed_by = ${actor}, changed_at = now()
      where name = ${name}`;
    await tx`delete from signalbox.rule_plan where rule = ${name}`;
    if (confirmed) {
      await tx`
        insert into signalbox.rule_plan (rule, running, waiting)
        values (${name}, ${rangesOf(tx, confirmed.running)}, ${rangesOf(tx, confirmed.waiting)})`;
    }
    await notify(tx, "changes");
  });
}

/** Gives the writes that read the old switch a moment to commit. The chore deals with any that take longer. */
async function awaitWriters(sql: Queryable, name: string): Promise<void> {
  const writers = async (): Promise<string[]> => {
    const rows = await sql<{ id: string }[]>`
      select l.virtualtransaction as id from pg_locks l, signalbox.rule r
      where r.name = ${name} and l.mode = 'RowExclusiveLock' and l.granted
        and l.database = (select oid from pg_database where datname = current_database())
        and r.definition->>'table' in (
          select format('%I.%I', n.nspname, c.relname) from pg_class c join pg_namespace n on n.oid = c.relnamespace
          where c.oid = l.relation)`;
    return rows.map((row) => row.id);
  };
  const earlier = new Set(await writers());
  if (!earlier.size) return;
  await poll(WRITERS_MS, async () => ((await writers()).some((id) => earlier.has(id)) ? undefined : true));
}

/** The second half: holds, purges and kills as the stored switch says, and waits a little for the nodes. */
export async function clearRuleJobs(
  sql: Sql,
  name: string,
  options: DeactivateRule,
): Promise<RuleDeactivated> {
  if (options.purge || options.hold) await awaitWriters(sql, name);
  await sweepRule(sql, name);
  // Read back rather than taken from our own sweeps, since a node's chore may have stopped some of the jobs first.
  const asked = sql`
    select unnest(s.job_ids) from signalbox.rule_stop s join signalbox.rule r on r.name = s.rule
    where s.rule = ${name} and s.at >= r.changed_at`;
  // Some work items are cancelled through their parent.
  const stopped = sql`((id in (${asked})) is true or (parent_id in (${asked})) is true)`;
  // A job that started before its cancel arrived runs on, unless a kill follows.
  const unanswered = sql`node_id is not null and ${stopped}
    and (stop is not null or ${options.kill}::boolean and (id in (${asked})) is true)`;

  await poll(ANSWER_MS, async () => {
    await sweepStrays(sql, await readRule(sql, name));
    return (await sql`select from signalbox.job where ${unanswered} limit 1`).length ? undefined : true;
  });
  const planned = sql`exists (select from signalbox.rule_plan where rule = ${name})`;
  // A job that was confirmed as waiting, and had started since, has been interrupted and can now be cancelled.
  if (options.purge && options.kill && (await sql`select where ${planned}`).length)
    await sweepRule(sql, name);

  const [counts] = await sql<[Omit<RuleDeactivated, "name" | "state" | "active" | "message">]>`
    select * from (
      select count(*) filter (where state = 'killed')::int as killed,
        count(*) filter (where state = 'cancelled')::int as cancelled,
        count(*) filter (where state = 'cancelled' and parent_id is not null
          and not exists (select from signalbox.fan_out where job_id = h.id))::int as "cancelledItems"
      from signalbox.job_history h
      where rule = ${name} and ${stopped} and stop_by = (select changed_by from signalbox.rule where name = ${name})
        and finished_at >= (select changed_at - interval '1 minute' from signalbox.rule where name = ${name})) ended, (
      select count(*) filter (where held)::int as held,
        count(*) filter (where held and item_of is not null)::int as "heldItems",
        count(*) filter (where held and ${planned} and not ${inPlan(sql, name, "waiting")})::int as later,
        count(*) filter (where ${unanswered})::int as stopping,
        count(*) filter (where state = 'running' and not (${unanswered}))::int as running
      from signalbox.job j where rule = ${name}) live`;
  const done = { name, state: options.hold ? "held" : "inactive", active: false, ...counts } as const;
  return { ...done, message: deactivationReceipt(done) };
}
