import { byIndex } from "../../../../db/by-index";
import type { Queryable } from "../../../../db/connection";
import { notify } from "../../../../db/notifications";
import type { delivery as deliveryTable } from "../../../../db/schema/subscriptions";
import { isDeliveryError } from "../../../destinations/delivery-error";
import type { Recipients } from "../../../destinations/model/declaration";
import { forgetAttempts, updateJobs } from "../../../engine/store";
import { SEND_TASK } from "../../../model/config/config";
import { isPermanentError, messageOf } from "../../../model/errors";
import type { JobContext } from "../../../model/jobs/task";
import { causeOf } from "./retry-window";

export interface Sent {
  to: string;
  recipients?: Recipients;
  error?: unknown;
}

/** A delivery as it was before the send. */
export type Unsent = Pick<typeof deliveryTable.$inferSelect, "id" | "accepted" | "cause" | "inBacklog">;

const RECORD_TRIES = 5;
const FIRST_ATTEMPTS_KEPT = 8;

/** Lets first tries go ahead of this one's retries, so that a dead host's pile of them delays no new report. */
async function lowerPriority({ inBacklog }: Unsent, { sql, job }: JobContext): Promise<void> {
  await updateJobs(sql, { id: job.id }, { priority: sql`least(j.priority, 2147483646) + 1` });
  if (inBacklog) await notify(sql, "schedules");
}

/** A day has over a hundred tries. The job keeps the first few, the last two, and any that crashed or hung. */
async function forgetRepeats({ sql, job }: JobContext): Promise<void> {
  if (job.attempt - 1 <= FIRST_ATTEMPTS_KEPT + 1) return;
  await forgetAttempts(sql, job.id, { task: SEND_TASK, after: FIRST_ATTEMPTS_KEPT, before: job.attempt - 1 });
}

function acceptedSoFar({ accepted }: Unsent, recipients?: Recipients): string | null {
  return recipients ? JSON.stringify([...(accepted ?? []), ...recipients.accepted]) : null;
}

function refusedNow(recipients?: Recipients): string | null {
  return recipients ? JSON.stringify(recipients.refused) : null;
}

async function record(
  delivery: Unsent,
  { to, recipients, error }: Sent,
  retryForMs: number | null,
  ctx: JobContext,
): Promise<number | null> {
  const arrived = error === undefined;
  // A kill or a shutdown is no fault of the destination's, whose last answer stays on record.
  if (!arrived && !isDeliveryError(error) && ctx.signal.aborted) return null;
  const retries = !arrived && !isPermanentError(error);
  const [row] = await ctx.sql<{ leftMs: number | null }[]>`
    update signalbox.delivery
    set sent_at = case when ${arrived}::boolean then now() end, sent_to = ${to}::text,
        accepted = coalesce(${acceptedSoFar(delivery, recipients)}::text::json, accepted),
        refused = coalesce(${refusedNow(recipients)}::text::json,
                           case when not ${arrived}::boolean then refused end),
        cause = ${arrived ? null : causeOf(error)}::text,
        error = ${arrived ? null : messageOf(error)}::text,
        in_turn = in_turn and not ${retries}::boolean,
        retry_until = case when ${retries && retryForMs !== null}::boolean
          then coalesce(retry_until, now() + ${retryForMs}::float8 * interval '1 ms') end
    where id = ${delivery.id}::bigint and job_id = ${ctx.job.id}::bigint and state = 'pending'
    returning date_part('epoch', retry_until - now()) * 1000 as "leftMs"`;
  if (row && retries && delivery.cause === null) await lowerPriority(delivery, ctx);
  if (retries && retryForMs !== null) await forgetRepeats(ctx);
  return row?.leftMs ?? null;
}

export interface Arrival extends Sent {
  delivery: Unsent;
  jobId: string;
}

/**
 * What `recordSend` does for a report that has arrived, for many at once. It says of each whether it is recorded. One
 * whose row is locked is not, so that it holds up no other.
 */
export async function recordArrivals(sql: Queryable, arrivals: readonly Arrival[]): Promise<boolean[]> {
  const accepted = arrivals.map(({ delivery, recipients }) => acceptedSoFar(delivery, recipients));
  const recorded = await byIndex(
    sql,
    sql<{ jobId: string }[]>`
    with arrived as materialized (
      select a.* from unnest(
        ${arrivals.map(({ delivery }) => delivery.id)}::bigint[], ${arrivals.map(({ jobId }) => jobId)}::bigint[],
        ${arrivals.map(({ to }) => to)}::text[], ${accepted}::text[],
        ${arrivals.map(({ recipients }) => refusedNow(recipients))}::text[]) as a (id, job_id, sent_to, accepted, refused)
      join signalbox.delivery d on d.id between a.id and a.id and (d.job_id = a.job_id and d.state = 'pending') is true
      for no key update of d skip locked)
    update signalbox.delivery d
    set sent_at = now(), sent_to = a.sent_to, accepted = coalesce(a.accepted::json, d.accepted), refused = a.refused::json,
        cause = null, error = null, retry_until = null
    from arrived a where d.id between a.id and a.id
    returning a.job_id as "jobId"`,
  );
  const jobIds = new Set(recorded.map(({ jobId }) => jobId));
  return arrivals.map(({ jobId }) => jobIds.has(jobId));
}

/**
 * Notes who has the report, or why not. One that is to be retried leaves its backlog, so that the next may start.
 * It never throws: a fault here would retry the job, and so send the report again. Returns the milliseconds that
 * are left of its day of retries, if it has one.
 */
export async function recordSend(
  delivery: Unsent,
  sent: Sent,
  retryForMs: number | null,
  ctx: JobContext,
): Promise<number | null> {
  for (let tries = 1; tries <= RECORD_TRIES; tries++) {
    try {
      return await record(delivery, sent, retryForMs, ctx);
    } catch (failure) {
      ctx.log.warn("Cannot record the outcome of the send:", failure);
      await ctx.sleep(tries * 500).catch(() => {});
    }
  }
  return null;
}
