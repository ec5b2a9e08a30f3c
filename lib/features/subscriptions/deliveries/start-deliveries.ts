import type { Queryable } from "../../../../db/connection";
import { notify } from "../../../../db/notifications";
import { sendKey } from "../../../destinations/limit-key";
import { addJobs, markRerun, selectJobs, type AddedJob } from "../../../engine/store";
import { SEND_TASK } from "../../../model/config/config";
import { reportJob } from "../../reports";
import { giveJobs, planLists } from "../for-each/plan-lists";
import { paramsToRun, reportParams, taskToRun } from "../for-each/row-sql";
import type { StartedDelivery } from "../model/deliveries";
import { deleteReports } from "../reports/store-report";

/** The params are copied inside the database, since a peak's worth of them may be large. */
async function addDeliveryJobs(tx: Queryable, ids: readonly string[]): Promise<AddedJob[]> {
  if (ids.length === 0) return [];
  const { starting, follow } = await planLists(tx, ids);
  const render = reportJob(tx, taskToRun(tx));
  const job = {
    task: tx`case when rendered then ${SEND_TASK}::text else ${render.task} end`,
    firstTask: tx`case when rendered then s.task else ${render.firstTask} end`,
    concurrencyKey: tx`case when rendered then ${sendKey(tx, tx`d.id`)} else ${render.concurrencyKey} end`,
    runAt: tx`case when d.origin = 'schedule' and d.reruns = 0 then d.due_at + s.offset_ms * interval '1 ms' else now() end`,
    payload: paramsToRun(tx),
    name: tx`d.name`,
    deliveryId: tx`d.id`,
    rerunOf: tx`d.job_id`,
  };
  const deliveries = tx`
    from signalbox.delivery d join signalbox.subscription s on s.id = d.subscription_id,
      lateral (select not d.listing and exists (select from signalbox.report r where r.delivery_id = d.id) as rendered) report
    where d.id = any(${starting}::bigint[]) order by d.due_at, d.id`;
  const jobs = await addJobs(tx, job, deliveries);
  await giveJobs(tx, jobs);
  return [...jobs, ...(await follow(jobs))];
}

function toStarted(jobs: readonly AddedJob[]): StartedDelivery[] {
  return jobs.flatMap(({ id, deliveryId }) => (deliveryId === null ? [] : { id: deliveryId, jobId: id }));
}

/** Gives each of these pending deliveries a new job. One whose report is stored goes straight to sending. */
export async function startDeliveries(tx: Queryable, ids: readonly string[]): Promise<StartedDelivery[]> {
  return toStarted(await addDeliveryJobs(tx, ids));
}

/** As `startDeliveries`, for those that may have run before. A report of another task, other params or another format is made anew. */
export async function restartDeliveries(tx: Queryable, ids: readonly string[]): Promise<StartedDelivery[]> {
  if (ids.length === 0) return [];
  const outdated = tx`(
    select r.format <> s.format or signalbox.report_source(s.task, ${reportParams(tx)}) <> coalesce(r.source, (
      select signalbox.report_source(h.task, h.payload)
      from (${selectJobs(tx, { state: "finished", id: tx`d.job_id`, limit: 1 })}) h))
    from signalbox.delivery d join signalbox.subscription s on s.id = d.subscription_id where d.id = r.delivery_id)`;
  await deleteReports(tx, ids, outdated);
  const jobs = await addDeliveryJobs(tx, ids);
  await markRerun(tx, jobs);
  await notify(tx, "changes");
  return toStarted(jobs);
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
  const ids = heads.map(({ id }) => id);
  await startDeliveries(tx, ids);
}
