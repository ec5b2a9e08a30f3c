import type postgres from "postgres";
import { transaction, type Queryable } from "../../../../db/connection";
import { notify } from "../../../../db/notifications";
import { sendKey } from "../../../destinations/limit-key";
import { lockJobs, runNow, selectJobs, stopJobs, updateJobs } from "../../../engine/store";
import { SEND_TASK } from "../../../model/config/config";

export type RetryAction = "retry" | "give-up";

interface Sending {
  id: string;
  jobId: string;
  claimed: boolean;
}

/** Whether an action fits the delivery `d`. A retry fits one that waits for it, and giving up any that is rendered. */
export function fitting(sql: Queryable, action: RetryAction): postgres.Fragment {
  const claimed = action === "retry" ? false : undefined;
  const job = selectJobs(sql, { state: "live", id: sql`d.job_id`, task: SEND_TASK, claimed });
  return sql`(d.state = 'pending' and not d.dismissed ${action === "retry" ? sql`and d.cause is not null` : sql``} and exists (${job}))`;
}

/** The jobs are locked before the deliveries, as they are when a job ends. */
async function lockFitting(tx: Queryable, ids: readonly string[], action: RetryAction): Promise<Sending[]> {
  const id = { among: tx`select job_id from signalbox.delivery where id = any (${ids}::bigint[])` };
  const locked = await lockJobs(tx, { id }, ["id", "nodeId"]);
  const claimed = locked.flatMap(({ id, nodeId }) => (nodeId === null ? [] : id));
  return tx<Sending[]>`
    select d.id, d.job_id as "jobId", d.job_id = any(${claimed}::bigint[]) as claimed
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
    await updateJobs(tx, { id: jobIds }, { concurrencyKey: sendKey(tx, tx`j.delivery_id`) });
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
    // The hook that ends a delivery tells by this that it was given up.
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
