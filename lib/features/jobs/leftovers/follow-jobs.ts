import type { Fragment } from "postgres";
import type { Queryable } from "../../../../db/connection";
import { selectJobs } from "../../../engine/store";

/** Allows for a node's estimate of the clock. */
const SKEW = "interval '1 minute'";

/**
 * A job that did not complete, with the jobs that stand for it as `next`: its rerun, or for a work item its parent's.
 * The failed items of a failed parent stand for it, since their rerun repeats no target that completed.
 */
function ended(sql: Queryable, id: Fragment, finishedSince: Fragment, finishedBefore?: Fragment): Fragment {
  const own = { delivery: false, finishedSince: sql`job.created_at - ${sql.unsafe(SKEW)}` };
  const job = selectJobs(sql, {
    state: ["failed", "killed", "cancelled"],
    delivery: false,
    id,
    finishedSince,
    finishedBefore,
    limit: 1,
  });
  const parent = selectJobs(sql, {
    ...own,
    state: "finished",
    id: sql`job.parent_id`,
    rerun: true,
    limit: 1,
  });
  const items = selectJobs(sql, {
    ...own,
    state: "finished",
    parentId: sql`job.id`,
    finishedBefore: sql`job.finished_at + ${sql.unsafe(SKEW)}`,
    where: sql`(j.state in ('failed', 'killed')) is true`,
  });
  return sql`
    select state, task, parent_id, created_at, finished_at, coalesce(
      case when rerun_id is not null then array[rerun_id] end,
      case when parent_id is not null then (select array[rerun_id] from (${parent}) j) end,
      case when state = 'failed' and exists (select from signalbox.fan_out where job_id = job.id)
        then (select array_agg(id) from (${items}) j) end) as next
    from (${job}) job offset 0`;
}

/**
 * Follows each job along its reruns to the last. That one needs no one if it has completed, expired or been dismissed,
 * or if it was cancelled after the incident. A parent that was stopped stands for its work items.
 */
export function followJobs(sql: Queryable): Fragment {
  const before = sql`case when given.under_way then 'infinity' else given.at + interval '1 ms' end`;
  const live = selectJobs(sql, {
    state: "live",
    id: { among: sql`select id from last where state is null` },
  });
  return sql`
    with recursive chain as (
      select finding_id, given.id, not under_way as gathered, job.*
      from given left join lateral (${ended(sql, sql`given.id`, sql`given.at`, before)}) job on true
      union
      select finding_id, step.id, false, job.*
      from chain cross join unnest(chain.next) as step (id)
      left join lateral (${ended(sql, sql`step.id`, sql`chain.created_at - ${sql.unsafe(SKEW)}`)}) job on true),
    last as materialized (select * from chain where next is null and (gathered or state is distinct from 'cancelled'))
    select distinct finding_id, id, finished_at as at, task as name, state from last
    where case when state is null then id in (select id from (${live}) j)
      else not exists (select from signalbox.dismissed_job d where d.id = last.id offset 0)
        and (parent_id is null or ((finding_id, parent_id) in (select finding_id, id from last where state is not null)) is not true) end`;
}
