import type postgres from "postgres";
import type { Queryable } from "../../../../db/connection";
import { hasJobs, selectJobs } from "../../../engine/store";
import type { DeactivateRule, RuleDeactivated } from "../model/api";
import { deactivationReceipt } from "../model/effects";
import { inPlan } from "./job-actions";

// What a deactivation has done is read back, since a node's chore may stop some of the jobs before its own sweep does.

/** One operator's move of a rule's switch. Another may move it again before this one's receipt is written. */
export interface Deactivation {
  name: string;
  options: DeactivateRule;
  actor: string;
  /** As PostgreSQL prints it, since a Date would drop the microseconds. */
  at: string;
  planned: boolean;
  sync: boolean;
}

/** Conditions on a job: that the deactivation has reached it, and that its node has yet to do as it was asked. */
function conditions(
  sql: Queryable,
  { name, at, options }: Deactivation,
): Record<"reached" | "unanswered", postgres.Fragment> {
  const asked = sql`select unnest(job_ids) from signalbox.rule_stop where rule = ${name} and at >= ${at}::text::timestamptz`;
  // Some work items are cancelled through their parent.
  const reached = sql`((id in (${asked})) is true or (parent_id in (${asked})) is true)`;
  // A job that started before its cancel arrived runs on, unless a kill follows.
  const unanswered = sql`node_id is not null and ${reached}
    and (stop is not null or ${options.kill}::boolean and (id in (${asked})) is true)`;
  return { reached, unanswered };
}

export function awaitsNodes(sql: Queryable, deactivation: Deactivation): Promise<boolean> {
  const { unanswered } = conditions(sql, deactivation);
  return hasJobs(sql, { state: "live", claimed: true, where: unanswered });
}

type Counts = Omit<RuleDeactivated, "name" | "state" | "active" | "message">;

export async function readDeactivated(sql: Queryable, deactivation: Deactivation): Promise<RuleDeactivated> {
  const { name, options, actor, at, planned, sync } = deactivation;
  const { reached, unanswered } = conditions(sql, deactivation);
  const finishedSince = sql`${at}::text::timestamptz - interval '1 minute'`;
  const [{ activatedBy, ...counts }] = await sql<[Counts & { activatedBy: string | null }]>`
    select *, (select changed_by from signalbox.rule where name = ${name} and state = 'active') as "activatedBy" from (
      select count(*) filter (where state = 'killed')::int as killed,
        count(*) filter (where state = 'cancelled')::int as cancelled,
        count(*) filter (where state = 'cancelled' and parent_id is not null
          and not exists (select from signalbox.fan_out where job_id = h.id))::int as "cancelledItems"
      from (${selectJobs(sql, { state: "finished", rule: name, finishedSince })}) h
      where ${reached} and stop_by = ${actor}) ended, (
      select count(*) filter (where held)::int as held,
        count(*) filter (where held and item_of is not null)::int as "heldItems",
        count(*) filter (where held and ${planned}::boolean and not ${inPlan(sql, name, "waiting")})::int as later,
        count(*) filter (where ${unanswered})::int as stopping,
        count(*) filter (where state = 'running' and not (${unanswered}))::int as running
      from (${selectJobs(sql, { state: "live", rule: name })}) j) live`;
  const done = { name, state: options.hold ? "held" : "inactive", active: false, ...counts } as const;
  return { ...done, message: deactivationReceipt(done, { sync, activatedBy }) };
}
