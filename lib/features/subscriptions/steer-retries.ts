import type postgres from "postgres";
import { transaction, type Queryable } from "../../../db/connection";
import { notify } from "../../../db/notifications";
import { runNow, stopJobs } from "../../engine/store";
import { SEND_TASK } from "../../model/config";

export type RetryAction = "retry" | "give-up";

interface Sending {
  id: string;
  jobId: string;
  claimed: boolean;
}

/** Whether an action fits the delivery `d`. A retry fits one that waits for it, and giving up any that is rendered. */
export function fitting(sql: Queryable, action: RetryAction): postgres.Fragment {
  const waits = action === "retry" ? sql`and d.cause is not null and j.node_id is null` : sql``;
  return sql`(d.state = 'pending' and not d.dismissed and exists (
    select from signalbox.job j where j.id = d.job_id and j.task = ${SEND_TASK}::text ${waits}))`;
}

/** The jobs are locked before the deliveries, as they are when a job ends. */
async function lockFitting(tx: Queryable, ids: readonly string[], action: RetryAction): Promise<Sending[]> {
  const locked = await tx<{ id: string }[]>`
    select id from signalbox.job
    where id = any(array(select job_id from signalbox.delivery where id = any(${ids}::bigint[])))
    order by id for update`;
  return tx<Sending[]>`
    select d.id, d.job_id as "jobId", (select claim is not null from signalbox.job where id = d.job_id) as claimed
    from signalbox.delivery d
    where d.id = any(${ids}::bigint[]) and d.job_id = any(${locked.map(({ id }) => id)}::bigint[])
      and ${fitting(tx, action)}`;
}

/** Makes the next try of these deliveries due now, and returns the ids that it fitted. */
export function retryNow(sql: Queryable, ids: readonly string[]): Promise<string[]> {
  return transaction(sql, async (tx) => {
    const waiting = await lockFitting(tx, ids, "retry");
    const jobIds = waiting.map(({ jobId }) => jobId);
    // The destination may have been mended by pointing it at another host.
    await tx`
      update signalbox.job set concurrency_key = signalbox.destination_key(delivery_id)
      where id = any(${jobIds}::bigint[])`;
    await runNow(tx, jobIds);
    await notify(tx, "changes");
    return waiting.map(({ id }) => id);
  });
}

/**
 * Ends these deliveries as failed, with no finding, and returns the ids that it fitted. A send under way is cut
 * off, and counts as delivered if the destination has taken it by then.
 */
export function giveUp(sql: Queryable, ids: readonly string[], actor: string): Promise<string[]> {
  return transaction(sql, async (tx) => {
    const sending = await lockFitting(tx, ids, "give-up");
    const fitted = sending.map(({ id }) => id);
    // The trigger that ends a delivery tells by this that it was given up.
    await tx`update signalbox.delivery set dismissed = true where id = any(${fitted}::bigint[])`;
    for (const action of ["cancel", "kill"] as const) {
      const jobIds = sending
        .filter(({ claimed }) => claimed === (action === "kill"))
        .map(({ jobId }) => jobId);
      if (jobIds.length > 0) await stopJobs(tx, jobIds, action, actor);
    }
    return fitted;
  });
}
