import { transaction } from "../../../../db/connection";
import { deliveryError, isDeliveryError } from "../../../destinations/delivery-error";
import { selectAttempts } from "../../../engine/store";
import { SEND_TASK } from "../../../model/config/config";
import { isRetryAfterError, messageOf } from "../../../model/errors";
import type { JobContext } from "../../../model/jobs/task";
import { LONGEST_RETRY_WAIT_MS, type DeliverySettings } from "../model/config";

// The retries are ended by the time and not by a count, which a short Retry-After or an operator's
// "retry now" would use up early. The day starts at the first fault, and a rerun has a day of its own.

const DAY_MS = 86_400_000;
const SEND_FAILED = "send-failed";

export const causeOf = (error: unknown): string => (isDeliveryError(error) ? error.code : SEND_FAILED);

/** Null where `deliveries.retries` counts them. */
export function retryForMs({ retries }: DeliverySettings): number | null {
  return retries === undefined ? DAY_MS : null;
}

/** The same fault, as one that ends the job. */
function lastFault(error: unknown): Error {
  const message = `${messageOf(error).replace(/\.$/, "")}. It has been retried for a day`;
  return deliveryError(message, { cause: causeOf(error), permanent: true });
}

/** What to throw for a fault, when `leftMs` of the day remain. That is null where no day is running. */
export function faultToThrow(error: unknown, leftMs: number | null): unknown {
  if (leftMs === null) return error;
  if (leftMs <= 0) return lastFault(error);
  if (!isDeliveryError(error) || !isRetryAfterError(error)) return error;
  // Or "Retry-After: 1" would mean 86,400 tries. The jitter keeps a rate-limited pile from returning as one.
  const leastMs = Math.min((DAY_MS - leftMs) / 2, LONGEST_RETRY_WAIT_MS) * (1 - Math.random() / 2);
  const retryAfterMs = Math.max(error.delayMs, Math.round(leastMs));
  return deliveryError(error.message, { cause: error.code, retryAfterMs });
}

/**
 * A send that crashes its worker, or runs into the job's timeout, records nothing. So the next try does that for
 * it, and throws if the day was over when the other began.
 */
export async function noteCrashes(deliveryId: string, forMs: number | null, ctx: JobContext): Promise<void> {
  const [last] = await transaction(
    ctx.sql,
    (tx) => tx<{ outOfTime: boolean | null; error: string }[]>`
      update signalbox.delivery d
      set in_turn = false, cause = coalesce(d.cause, ${SEND_FAILED}::text),
          error = coalesce(d.error, 'The send did not finish. Its job says why'),
          retry_until = coalesce(d.retry_until, a.finished_at + ${forMs}::float8 * interval '1 ms')
      from (${selectAttempts(tx, { jobId: ctx.job.id, task: SEND_TASK, outcome: ["failed", "timeout", "lost"], limit: 1 })}) a
      where d.id = ${deliveryId}::bigint and d.job_id = ${ctx.job.id}::bigint and d.state = 'pending'
        and (d.cause is null or a.started_at >= d.retry_until)
      returning a.started_at >= d.retry_until as "outOfTime", d.error`,
  );
  if (last?.outOfTime && forMs !== null) throw lastFault(new Error(last.error));
}
