import type postgres from "postgres";
import type { Queryable } from "../../../db/connection";
import { WRITE_TASK } from "../../model/sync";

/** An expression: the unfinished job that has the key of the job `j`, as `signalbox.add_job` finds it. */
export function keyHolder(sql: Queryable): postgres.Fragment {
  return sql`(
    select max(live.id) from signalbox.job_key k join signalbox.job live on live.id in (k.job_id, k.previous_id)
    where k.task = j.task and k.key = j.key)`;
}

/** An expression: why the job `j` cannot be rerun now, or null. That it has been rerun before is not asked. */
export function rerunFault(sql: Queryable): postgres.Fragment {
  return sql`nullif(case
    when j.finished_at is null then 'Not finished'
    when j.task = ${WRITE_TASK} then 'Writes that only their callers can repeat'
    when j.delivery_id is not null then coalesce((
      select case
        when d.state = 'delivered' then 'Delivered already'
        when d.state = 'pending' then 'Already rerun'
        when not exists (select from signalbox.subscription where id = d.subscription_id) then 'Subscription deleted'
        else '' end
      from signalbox.delivery d where d.id = j.delivery_id), 'Delivery expired')
    when j.key is not null and ${keyHolder(sql)} is not null then 'Key in use'
    else '' end, '')`;
}

/**
 * The ids of a query of jobs, each with the reason, as `unfit`, why a rerun of them all would skip it. A job that has
 * been rerun is stood for by its rerun, which may match in its own right. Of those that share a key, the oldest runs.
 * A parent's rerun takes every target, so its work items are not rerun beside it.
 */
export function withRerunFault(sql: Queryable, jobs: postgres.Fragment): postgres.Fragment {
  return sql`
    with judged as materialized (
      select id, task, key, parent_id, case when rerun_id is not null then 'Already rerun' else ${rerunFault(sql)} end as unfit
      from (${jobs}) j)
    select id, case
      when unfit is not null then unfit
      when (parent_id in (select id from judged where unfit is null or unfit = 'Already rerun')) is true
        then 'Work items whose parent is rerun with every target'
      when key is null then null
      when (id in (select min(id) from judged where key is not null and unfit is null group by task, key)) is not true
        then 'Key in use' end as unfit
    from judged`;
}
