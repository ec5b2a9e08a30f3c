import type { Queryable } from "../../../db/connection";
import { keyInUse, readState, rerunJobs, type Rerun } from "../../engine/store";
import { SignalboxError } from "../../model/errors";
import { isFinished } from "../../model/states";
import { WRITE_TASK } from "../../model/sync";
import { rerunItems } from "../fan-out";
import { rerunDeliveries, rerunDelivery } from "../subscriptions";

// Rerunning a delivery's job reruns the delivery, so that its record follows and its report is sent once.
// Rerunning a failed work item resumes its target, so that the later stages follow.

export async function rerunOne(sql: Queryable, id: string): Promise<Rerun> {
  const rerun = (await rerunItems(sql, [id])).get(id) ?? (await rerunJobs(sql, [id])).get(id);
  if (rerun?.keyInUse) throw keyInUse(id, rerun.id);
  if (rerun) return rerun;

  // Under the delivery's lock, so that the second of two clicks sees the job that the first has started.
  const [delivery] = await sql<{ id: string; jobId: string | null; state: string }[]>`
    select id, job_id as "jobId", state from signalbox.delivery
    where id = (select delivery_id from signalbox.job_history where id = ${id}::int8) for update`;
  if (delivery?.state === "pending" && delivery.jobId) return { id: delivery.jobId, created: false };
  if (delivery) return { id: (await rerunDelivery(sql, delivery.id)).jobId, created: true };

  const write = await sql`select from signalbox.job_history where id = ${id}::int8 and task = ${WRITE_TASK}`;
  if (write.length > 0) {
    throw new SignalboxError(
      "conflict",
      `Job ${id} is a write with sync rules. Only its caller can repeat it.`,
    );
  }
  const state = await readState(sql, id);
  const why = isFinished(state) ? "its delivery has expired" : "only a finished job can be rerun";
  throw new SignalboxError("conflict", `Job ${id} is ${state}, and ${why}.`);
}

/** Reruns those that were never rerun, and returns how many. */
export async function rerunMany(sql: Queryable, ids: readonly string[]): Promise<number> {
  const resumed = await rerunItems(sql, ids);
  const others = ids.filter((id) => !resumed.has(id));
  const reruns = await rerunJobs(sql, others, { once: true });
  const deliveries = await sql<{ id: string }[]>`
    select delivery_id as id from signalbox.job_history
    where retention = 'deliveries' and id = any (${ids}::int8[]) and rerun_id is null`;
  const restarted = await rerunDeliveries(
    sql,
    deliveries.map((delivery) => delivery.id),
  );
  return [...resumed.values(), ...reruns.values()].filter((rerun) => rerun.created).length + restarted.length;
}
