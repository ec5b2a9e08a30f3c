import type { Queryable } from "../../db/connection";
import type { RuleImpact } from "../model/api/rules";
import { noSuchRule } from "./lock-rule";

/** A subquery: what the deactivation in force has killed or cancelled, and no one has rerun since. */
export function stoppedJobs(sql: Queryable, name: string): ReturnType<Queryable> {
  return sql`
    select id, state from signalbox.job_history
    where id in (select unnest(job_ids) from signalbox.rule_stop where rule = ${name})
      and state in ('killed', 'cancelled') and rerun_id is null`;
}

export async function readRuleImpact(sql: Queryable, name: string): Promise<RuleImpact> {
  const [impact] = await sql<RuleImpact[]>`
    select r.state, live.*, stopped.* from signalbox.rule r,
      (select count(*) filter (where state = 'running')::int as running,
              count(*) filter (where state <> 'running')::int as waiting, count(*) filter (where held)::int as held
       from signalbox.job where rule = ${name}) live,
      (select count(*) filter (where state = 'killed')::int as killed,
              count(*) filter (where state = 'cancelled')::int as cancelled
       from (${stoppedJobs(sql, name)}) jobs) stopped
    where r.name = ${name}`;
  if (!impact) throw await noSuchRule(sql, name);
  return impact;
}
