import type { Queryable } from "../../../db/connection";
import { notify } from "../../../db/notifications";
import { SEND_TASK } from "../../model/config";
import type { StartedDelivery } from "./model/deliveries";

/**
 * Gives each of these pending deliveries a new job. One whose report is stored goes straight to sending.
 * The params are copied inside the database, since a peak's worth of them may be large.
 */
export async function startDeliveries(tx: Queryable, ids: readonly string[]): Promise<StartedDelivery[]> {
  if (ids.length === 0) return [];
  const started = await tx<(StartedDelivery & { state: string })[]>`
    with jobs as (
      insert into signalbox.job
        (state, run_at, task, first_task, queue, priority, unrouted, payload, concurrency_key, name, delivery_id, rerun_of)
      select case when next.run_at > clock_timestamp() then 'scheduled' else 'ready' end, next.run_at,
             next.task, nullif(s.task, next.task),
             coalesce(c.settings ->> 'queue', 'default'), coalesce((c.settings ->> 'priority')::integer, 0),
             case when c.name is null then 3 end, s.params,
             case when next.task = ${SEND_TASK}::text then signalbox.destination_key(d.id)
                  else signalbox.concurrency_key(c.settings, s.params) end,
             d.name, d.id, d.job_id
      from signalbox.delivery d
      join signalbox.subscription s on s.id = d.subscription_id
      cross join lateral (
        select case when exists (select from signalbox.report r where r.delivery_id = d.id)
                    then ${SEND_TASK}::text else s.task end as task,
               case when d.origin = 'schedule' and d.reruns = 0
                    then d.due_at + s.offset_ms * interval '1 millisecond' else now() end as run_at
      ) next
      left join signalbox.catalogue c on c.kind = 'task' and c.name = next.task
      where d.id = any(${ids}::bigint[])
      order by d.due_at, d.id
      returning id, delivery_id, state
    )
    update signalbox.delivery d set job_id = jobs.id from jobs where d.id = jobs.delivery_id
    returning d.id, d.job_id as "jobId", jobs.state`;
  if (started.some(({ state }) => state === "ready")) await notify(tx, "jobs");
  if (started.some(({ state }) => state === "scheduled")) await notify(tx, "scheduled");
  return started.map(({ id, jobId }) => ({ id, jobId }));
}

/** As `startDeliveries`, for those that may have run before. A report of another task or other params is made anew. */
export async function restartDeliveries(tx: Queryable, ids: readonly string[]): Promise<StartedDelivery[]> {
  if (ids.length === 0) return [];
  await tx`
    delete from signalbox.report r using signalbox.delivery d join signalbox.subscription s on s.id = d.subscription_id
    where d.id = any(${ids}::bigint[]) and r.delivery_id = d.id
      and signalbox.report_source(s.task, s.params) <> coalesce(r.source, (
        select signalbox.report_source(h.task, h.payload) from signalbox.job_history h where h.id = d.job_id limit 1))`;
  const started = await startDeliveries(tx, ids);
  await tx`
    update signalbox.job_history h set rerun_id = d.job_id from signalbox.delivery d
    where h.id = any(array(select rerun_of from signalbox.job where id = any(${started.map(({ jobId }) => jobId)}::bigint[])))
      and d.id = h.delivery_id`;
  await notify(tx, "changes");
  return started;
}

/** Starts the oldest delivery of each backlog whose previous one has ended, or waits to resend. Runs in a transaction. */
export async function advanceBacklogs(tx: Queryable): Promise<void> {
  // One index probe per backlog, however long it is.
  const heads = await tx<{ id: string }[]>`
    with recursive head as (
      (select id, subscription_id from signalbox.delivery where state = 'pending' and in_turn
       order by subscription_id, due_at limit 1)
      union all
      select next.* from head cross join lateral (
        select id, subscription_id from signalbox.delivery
        where state = 'pending' and in_turn and subscription_id > head.subscription_id
        order by subscription_id, due_at limit 1) next
    )
    select id from signalbox.delivery
    where id = any(array(select id from head)) and state = 'pending' and job_id is null
    limit 1000 for update skip locked`;
  await startDeliveries(
    tx,
    heads.map(({ id }) => id),
  );
}
