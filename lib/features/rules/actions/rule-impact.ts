import type { Queryable } from "../../../../db/connection";
import { selectJobs } from "../../../engine/store";
import { WRITE_TASK } from "../../../model/sync";
import { idSetOf } from "../../../server/plans/id-set";
import { confirmedRows, writePlan, type Intent, type Rows } from "../../../server/plans/plan";
import type { Audit } from "../../../server/route";
import { UNDO_TASK } from "../../steps/model/step";
import type { RuleImpact } from "../model/api";
import type { RuleCounts } from "../model/effects";
import { noSuchRule } from "../stored-rule";

const PARTS = ["running", "waiting", "stopped"] as const;
export type RuleRows = Rows<(typeof PARTS)[number]>;

export interface ActionOptions {
  /** The jobs that its preview counted, if there was one. */
  confirmed?: RuleRows;
  audit?: Audit;
}

/**
 * A subquery: what the deactivation in force has killed or cancelled, and no one has rerun since. A parent that was
 * stopped stands for its work items. A job is `unanswered` while its node has yet to stop it.
 *
 * `is true` makes the `in` a hash lookup. As a join it ran for minutes straight after a purge of 100,000, when
 * the statistics still say that there are no such rows. The minute allows for a node's estimate of the clock.
 */
export function stoppedJobs(sql: Queryable, name: string): ReturnType<Queryable> {
  const stops = sql`signalbox.rule_stop where rule = ${name} and offered`;
  const ended = selectJobs(sql, {
    state: ["killed", "cancelled"],
    rule: name,
    finishedSince: sql`select min(at) - interval '1 minute' from ${stops}`,
  });
  const stopping = selectJobs(sql, { state: "live", rule: name, stopping: true });
  return sql`
    select * from (
      select id, state, parent_id, task, false as unanswered from (${ended}) j where rerun_id is null
      union all
      select id, case stop when 'kill' then 'killed' else 'cancelled' end, parent_id, task, true from (${stopping}) j
      where stop_holds is not true
    ) jobs
    where task <> ${WRITE_TASK} and (id in (select unnest(job_ids) from ${stops})) is true
      and (parent_id in (select id from (${ended}) j where task <> ${WRITE_TASK})) is not true`;
}

export async function countStopped(sql: Queryable, name: string): Promise<number> {
  const [{ count }] = await sql<[{ count: number }]>`select count(*)::int from (${stoppedJobs(sql, name)}) s`;
  return count;
}

interface RulePlan {
  counts: RuleCounts;
  rows: RuleRows;
}

/** One statement, so that the counts are of the very jobs that the plan holds. */
export async function planRule(sql: Queryable, name: string): Promise<RulePlan> {
  const [found] = await sql<(RuleCounts & { rows: RuleRows })[]>`
    with live as materialized (
      select id, state, held, item_of is not null as item from (${selectJobs(sql, { state: "live", rule: name })}) j
      where held or task <> ${UNDO_TASK}),
    stopped as materialized (${stoppedJobs(sql, name)})
    select r.definition ->> 'when' as "when", r.state, jobs.*, ended.*,
      json_build_object(
        'running', ${idSetOf(sql, sql`select id from live where state = 'running'`)},
        'waiting', ${idSetOf(sql, sql`select id from live where state <> 'running'`)},
        'stopped', ${idSetOf(sql, sql`select id from stopped`)}) as rows
    from signalbox.rule r,
      (select count(*) filter (where state = 'running')::int as running,
              count(*) filter (where state <> 'running')::int as waiting,
              count(*) filter (where held)::int as held,
              count(*) filter (where state = 'parked')::int as parked,
              count(*) filter (where item and state not in ('running', 'parked'))::int as "workItems"
       from live) jobs,
      (select count(*) filter (where state = 'killed')::int as killed,
              count(*) filter (where state = 'cancelled')::int as cancelled from stopped) ended
    where r.name = ${name}`;
  if (!found) throw await noSuchRule(sql, name);
  const { rows, ...counts } = found;
  return { counts, rows };
}

/** A backlog is counted in its index alone, so this does not keep a switch waiting as a plan would. */
export async function countRuleJobs(
  sql: Queryable,
  name: string,
): Promise<{ running: number; waiting: number }> {
  const [counts] = await sql<[{ running: number; waiting: number }]>`
    select running, jobs - running as waiting
    from (select count(*)::int as jobs from (${selectJobs(sql, { state: "live", rule: name })}) j) live,
      (select count(*)::int as running from (${selectJobs(sql, { state: "running", rule: name })}) j) claimed`;
  return counts;
}

export async function readRuleImpact(sql: Queryable, name: string): Promise<RuleImpact> {
  const { counts, rows } = await planRule(sql, name);
  return { ...counts, plan: writePlan([{ rule: name }, rows]) };
}

export function confirmedForRule(plan: string | undefined, intent: Intent): RuleRows | undefined {
  return confirmedRows(plan, intent, PARTS);
}
