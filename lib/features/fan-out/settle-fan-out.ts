import type { Queryable } from "../../../db/connection";
import { notify } from "../../../db/notifications";
import { addJobs, finishJobs, makePartitions, requeueJobs, type JobFields } from "../../engine/store";
import type { JobError } from "../../model/jobs/evidence";
import type { FanOutCounts } from "../../model/jobs/fan-out";
import { formatCount } from "../../model/text/words";
import { resumeFanOut } from "./rerun-targets";
import { countsOf, type StoredFanOut } from "./stored-fan-out";

export const PARENT_FIELDS = ["id", "deliveryId", "rule", "depth"] as const;
type Parent = Pick<JobFields, (typeof PARENT_FIELDS)[number]>;

function errorOf({ total, failed, cancelled }: FanOutCounts, tolerate: number | null): JobError | undefined {
  if (failed <= (tolerate ?? 0)) return undefined;
  const parts = [
    `${formatCount(failed)} of ${formatCount(total)} targets failed`,
    tolerate !== null && `more than the ${formatCount(tolerate)} tolerated`,
    cancelled > 0 && `and ${formatCount(cancelled)} ${cancelled === 1 ? "was" : "were"} cancelled`,
  ];
  return { name: "FanOutError", message: parts.filter(Boolean).join(", ") };
}

/** Ends the parent and enqueues `onSettled`. Returns the id of that job. */
async function endParent(tx: Queryable, fan: StoredFanOut, parent: Parent): Promise<string | null> {
  const { id, rule, depth } = parent;
  const counts = countsOf(fan);
  const error = errorOf(counts, fan.tolerate);
  const state = error ? "failed" : "completed";
  const payload = `${JSON.stringify({ jobId: id, state, ...counts }).slice(0, -1)},"input":${fan.input}}`;
  const task = fan.onSettled;

  if (task !== null && fan.reports) {
    const [own] = await tx<{ queue: string }[]>`
      select settings ->> 'queue' as queue from signalbox.catalogue where kind = 'task' and name = ${task}`;
    await requeueJobs(tx, [{ jobId: id, attempt: null, next: { kind: "continue", task, payload, ...own } }]);
    return null;
  }
  await makePartitions(tx);
  const result = JSON.stringify(counts);
  await finishJobs(tx, [{ jobId: id, claim: null, state, attempt: null, result, error }]);
  if (task === null) return null;
  // What follows a rule's job is the rule's too, so that its writes do not fire the rule again.
  const [follow] = await addJobs(tx, { task, payload, rule, depth });
  return follow?.id ?? null;
}

/** Call it under the locks of the fan-out and its parent, once no item is left. A parent that was ended has none. */
export async function settleFanOut(
  tx: Queryable,
  fan: StoredFanOut,
  parent: Parent | undefined,
): Promise<void> {
  const followJobId = parent ? await endParent(tx, fan, parent) : null;
  const outcome = fan.failed > (fan.tolerate ?? 0) ? "failed" : "completed";
  // Only when to start asking: it is kept for as long as its job is.
  const retention = parent?.deliveryId ? "deliveries" : outcome;
  await tx`
    update signalbox.fan_out
    set state = 'settled', settled_at = now(), retention = ${retention}, follow_job_id = ${followJobId}::bigint
    where id = ${fan.id}::bigint`;
  await tx`delete from signalbox.fan_out_spared where fan_out_id = ${fan.id}::bigint`;
  if (fan.resumes) await resumeFanOut(tx, fan.jobId);
  // A job with the parent's key may be waiting behind it.
  await notify(tx, "scheduled");
}
