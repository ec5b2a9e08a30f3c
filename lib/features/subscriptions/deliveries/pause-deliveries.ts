import type postgres from "postgres";
import type { Queryable } from "../../../../db/connection";
import { REDIRECT } from "../../../destinations/delivery-error";
import { stopJobs } from "../../../engine/store";
import { waitingFor } from "../for-each/plan-lists";
import { restartDeliveries } from "./start-deliveries";
import { lockWaitingJobs } from "./waiting-jobs";

// A pause ends what its subscription has under way as `missed`, so that nothing is late or retried meanwhile, and
// everything can be rerun. Jobs that wait are cancelled here. One that a node holds stops itself before it sends.

const PAUSED = "subscription-paused";

/** Whether the pause of `s` applies to its delivery `d`. What an operator has started since then goes ahead. */
export function isPaused(sql: Queryable): postgres.Fragment {
  return sql`(s.paused_at is not null and (d.reruns = 0 and d.origin in ('schedule', 'catch-up')
    or coalesce((select started_at from signalbox.bulk where id = d.bulk_id), d.rerun_at, d.created_at) <= s.paused_at))`;
}

/** Ends those of these deliveries that a pause applies to, and returns their jobs. */
export async function endAsPaused(tx: Queryable, ids: readonly string[]): Promise<string[]> {
  const ended = await tx<{ jobId: string }[]>`
    with paused as (
      select d.id, s.paused_by, s.deadline_ms from signalbox.delivery d join signalbox.subscription s on s.id = d.subscription_id
      where d.id = any(${ids}::bigint[]) and ${isPaused(tx)} for share of s
    )
    update signalbox.delivery d
    set state = 'missed', cause = ${PAUSED}::text, finished_at = now(), retry_until = null,
        error = concat_ws('. ', 'Its subscription was paused by ' || paused.paused_by, d.error),
        resume_until = case when d.in_turn then now()
          else greatest(d.retry_until, d.late_at, now() + paused.deadline_ms * interval '1 ms') end
    from paused
    -- One that has had its final answer, or is being given up, is about to end as that.
    where d.id = paused.id and d.state = 'pending' and d.sent_at is null and not d.dismissed
      and coalesce(d.cause, '') not in (${REDIRECT}::text, 'superseded')
    returning d.job_id as "jobId"`;
  return ended.map(({ jobId }) => jobId);
}

/** Ends the deliveries of a backlog that have no job yet, leaving a record that says why. Returns how many. */
export async function dropBacklog(
  tx: Queryable,
  ids: readonly string[],
  why: "paused" | "deleted",
): Promise<number> {
  const { count } = await tx`
    update signalbox.delivery
    set state = 'missed', cause = ${`subscription-${why}`}::text, finished_at = now(), resume_until = now(),
        error = ${`Its subscription was ${why} while it waited its turn`}::text
    where state = 'pending' and in_turn and subscription_id = any(${ids}::bigint[]) and job_id is null`;
  return count;
}

/** Stops what these subscriptions, locked and just paused, have waiting. Returns how many deliveries that was. */
export async function stopDeliveries(tx: Queryable, ids: readonly string[], actor: string): Promise<number> {
  if (ids.length === 0) return 0;
  const dropped = await dropBacklog(tx, ids, "paused");
  const jobs = await lockWaitingJobs(tx, ids);
  const followers = await waitingFor(
    tx,
    jobs.map(({ id }) => id),
  );
  const jobIds = await endAsPaused(tx, [
    ...jobs.map((job) => job.deliveryId),
    ...followers.map(({ id }) => id),
  ]);
  if (jobIds.length > 0) await stopJobs(tx, [...new Set(jobIds)], "cancel", actor);
  return dropped + jobIds.length;
}

/**
 * Takes up what a pause stopped, if the pause was shorter than the deadline or the delivery is still in time. The rest
 * stay missed, so that a long pause is not followed by old reports, nor a stopped backfill by the rest of it.
 */
export async function resumeDeliveries(
  tx: Queryable,
  ids: readonly string[],
): Promise<{ resumed: number; missed: number }> {
  if (ids.length === 0) return { resumed: 0, missed: 0 };
  const stopped = await tx<{ id: string; inTime: boolean }[]>`
    select id, resume_until > clock_timestamp() as "inTime" from signalbox.delivery
    where subscription_id = any(${ids}::bigint[]) and state = 'missed' and cause = ${PAUSED}::text
      and resume_until is not null
    order by id for update`;
  const inTime = stopped.filter((each) => each.inTime).map(({ id }) => id);
  await tx`update signalbox.delivery set resume_until = null where id = any(${stopped.map(({ id }) => id)}::bigint[])`;
  await tx`
    update signalbox.delivery set state = 'pending', cause = null, error = null, finished_at = null
    where id = any(${inTime}::bigint[])`;
  const started = await restartDeliveries(tx, inTime);
  return { resumed: started.length, missed: stopped.length - inTime.length };
}
