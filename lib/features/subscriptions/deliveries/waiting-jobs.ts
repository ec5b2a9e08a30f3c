import type postgres from "postgres";
import type { Queryable } from "../../../../db/connection";
import { lockJobs, selectJobs, stopJobs, updateJobs } from "../../../engine/store";
import { SEND_TASK } from "../../../model/config/config";
import { startDeliveries } from "./start-deliveries";

export interface WaitingJob {
  id: string;
  deliveryId: string;
  /** Its task has not run yet. */
  unstarted: boolean;
}

/** Whether the job `j` is in the middle of a render that takes several turns. Such a one is left to finish it. */
export function isMidRender(sql: Queryable): postgres.Fragment {
  return sql`(j.task <> ${SEND_TASK}::text and num_nonnulls(j.waits_for, j.step_payload, j.resumed, j.has_steps) > 0)`;
}

/** Locks the jobs of these subscriptions that wait to start or to retry. A job is always locked before its delivery. */
export function lockWaitingJobs(tx: Queryable, ids: readonly string[]): Promise<WaitingJob[]> {
  const id = {
    among: tx`
    select job_id from signalbox.delivery
    where state = 'pending' and in_turn in (true, false) and subscription_id = any(${ids}::bigint[])`,
  };
  const more = tx`j.delivery_id as "deliveryId", j.attempts = 0 and j.task <> ${SEND_TASK}::text as unstarted`;
  const waiting = { id, claimed: false, where: tx`not ${isMidRender(tx)}` };
  return lockJobs<"id", WaitingJob>(tx, waiting, ["id"], more);
}

async function lockUnstarted(tx: Queryable, ids: readonly string[]): Promise<WaitingJob[]> {
  return ids.length === 0 ? [] : (await lockWaitingJobs(tx, ids)).filter(({ unstarted }) => unstarted);
}

/** After a change of task or params, replaces the jobs that have not started: their task may be on no node any more. */
export async function replaceUnstarted(tx: Queryable, ids: readonly string[], actor: string): Promise<void> {
  const jobs = await lockUnstarted(tx, ids);
  if (jobs.length === 0) return;
  const [jobIds, deliveryIds] = [jobs.map((job) => job.id), jobs.map((job) => job.deliveryId)];
  // First, so that the old job no longer ends the delivery.
  await startDeliveries(tx, deliveryIds);
  await stopJobs(tx, jobIds, "cancel", actor);
}

/** After a change of spread, moves the runs that wait for their place in it, and their deadlines. */
export async function moveSpreadRuns(tx: Queryable, ids: readonly string[]): Promise<void> {
  const jobs = await lockUnstarted(tx, ids);
  if (jobs.length === 0) return;
  const id = jobs.map((job) => job.id);
  const spreadRun = tx`
    from signalbox.delivery d join signalbox.subscription s on s.id = d.subscription_id
    where d.id = j.delivery_id and d.origin = 'schedule' and d.reruns = 0`;
  const runAt = tx`greatest(now(), d.due_at + s.offset_ms * interval '1 ms')`;
  const scheduled = { id, state: "scheduled", where: tx`exists (select ${spreadRun})` } as const;
  await tx`
    update signalbox.delivery d set late_at = ${runAt} + s.deadline_ms * interval '1 ms' from signalbox.subscription s
    where s.id = d.subscription_id and d.id = any (array(select delivery_id from (${selectJobs(tx, scheduled)}) j))`;
  await updateJobs(tx, scheduled, { runAt: tx`(select ${runAt} ${spreadRun})` });
}
