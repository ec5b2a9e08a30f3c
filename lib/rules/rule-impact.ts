import type { Queryable } from "../../db/connection";
import type { RuleImpact } from "../model/api/rules";
import { WRITE_TASK } from "../model/sync";
import { noSuchRule } from "./stored-rule";

/**
 * A subquery: what the deactivation in force has killed or cancelled, and no one has rerun since.
 *
 * `is true` makes the `in` a hash lookup. As a join it ran for minutes straight after a purge of 100,000, when
 * the statistics still say that there are no such rows. The minute allows for a node's estimate of the clock.
 */
export function stoppedJobs(sql: Queryable, name: string): ReturnType<Queryable> {
  return sql`
    select id, state from signalbox.job_history
    where rule = ${name} and state in ('killed', 'cancelled') and rerun_id is null and task <> ${WRITE_TASK}
      and finished_at >= (select min(at) - interval '1 minute' from signalbox.rule_stop where rule = ${name})
      and (id in (select unnest(job_ids) from signalbox.rule_stop where rule = ${name})) is true`;
}

export async function readRuleImpact(sql: Queryable, name: string): Promise<RuleImpact> {
  const [impact] = await sql<RuleImpact[]>`
    select r.definition ->> 'when' as "when", r.state, running, jobs - running as waiting, held, stopped.*
    from signalbox.rule r,
      -- Apart, so that a backlog is counted in its index alone.
      (select count(*)::int as jobs, count(*) filter (where held)::int as held from signalbox.job where rule = ${name}) live,
      (select count(*) filter (where rule = ${name})::int as running
       from signalbox.job where node_id is not null and state = 'running') claimed,
      (select count(*) filter (where state = 'killed')::int as killed,
              count(*) filter (where state = 'cancelled')::int as cancelled
       from (${stoppedJobs(sql, name)}) jobs) stopped
    where r.name = ${name}`;
  if (!impact) throw await noSuchRule(sql, name);
  return impact;
}
