import type postgres from "postgres";
import { transaction, type Queryable } from "../../../../db/connection";
import { notify } from "../../../../db/notifications";
import { selectJobs } from "../../../engine/store";
import { SEND_TASK } from "../../../model/config/config";
import type { JobContext } from "../../../model/jobs/task";
import { endAsPaused, isPaused } from "../deliveries/pause-deliveries";
import { restartDeliveries } from "../deliveries/start-deliveries";
import { isMidRender } from "../deliveries/waiting-jobs";
import { isOrphan, needsList, reportParams } from "../for-each/row-sql";
import { deleteReports, jobFits, sourceOfJob } from "../reports/store-report";

// A subscription may change while its delivery waits, renders or is retried. So the job looks again before it renders
// and before each send, in the statement that reads what it needs for that.

export type Obstacle = "ended" | "paused" | "outdated";

const ENDED = { sent: false, reason: "Its delivery has ended, or has another job" };

/** Joins to the delivery `d` its subscription `s`, its report `r` and its live job `j`, each by a probe of an index. */
export function joinsOfDelivery(sql: Queryable): postgres.Fragment {
  return sql`
    left join signalbox.subscription s on s.id between d.subscription_id and d.subscription_id
    left join signalbox.report r on r.delivery_id between d.id and d.id
    left join lateral (${selectJobs(sql, { state: "live", id: sql`d.job_id`, limit: 1 })}) j on true`;
}

/** What keeps the job `j` from going on with the delivery `d`, given `joinsOfDelivery`. Null if nothing does. */
export function obstacleOf(sql: Queryable): postgres.Fragment {
  return sql`case
    when d.state <> 'pending' or j.id is null then 'ended'
    when ${isMidRender(sql)} then null
    when ${isPaused(sql)} then 'paused'
    when ${isOrphan(sql)} or d.listing <> ${needsList(sql)} then 'outdated'
    when d.listing then case when not ${jobFits(sql)} then 'outdated' end
    when j.task = ${SEND_TASK}::text and r.delivery_id is null then 'outdated'
    when r.format <> s.format then 'outdated'
    when not s.declared and signalbox.report_source(s.task, ${reportParams(sql)}) <> coalesce(r.source, ${sourceOfJob(sql)})
      then 'outdated' end`;
}

/** A delivery's job, and `obstacleOf` that job. */
export interface Checked {
  jobId: string | null;
  obstacle: Obstacle | null;
}

export function obstacleFor({ job }: JobContext, { jobId, obstacle }: Checked): Obstacle | null {
  return jobId === job.id ? obstacle : "ended";
}

async function renderAgain(tx: Queryable, deliveryId: string, jobId: string): Promise<object> {
  const { count } = await tx`
    update signalbox.delivery set cause = null, error = null, retry_until = null
    where id = ${deliveryId}::bigint and job_id = ${jobId}::bigint and state = 'pending'`;
  if (count === 0) return ENDED;
  await deleteReports(tx, [deliveryId]);
  const [started] = await restartDeliveries(tx, [deliveryId]);
  return { sent: false, reason: "The task, params or format have changed", nextJobId: started?.jobId };
}

/** Ends the job's part in its delivery, and returns the job's result. Undefined if a pause has just been lifted. */
export async function stopFor(
  obstacle: Obstacle,
  deliveryId: string,
  { sql, job }: JobContext,
): Promise<object | undefined> {
  if (obstacle === "ended") return ENDED;
  if (obstacle === "outdated") return transaction(sql, (tx) => renderAgain(tx, deliveryId, job.id));
  if ((await endAsPaused(sql, [deliveryId])).length === 0) return undefined;
  await notify(sql, "changes");
  return { sent: false, reason: "Its subscription is paused" };
}
