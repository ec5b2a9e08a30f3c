import type { Queryable } from "../../../db/connection";
import { readState } from "../../engine/store";
import type { RerunPreview } from "./model/jobs";
import { keyHolder, rerunFault } from "./rerun-fault";

interface Finished {
  fault: string | null;
  holderId: string | null;
  /** Its earlier rerun, if that is unfinished or has taken its target on. */
  standInId: string | null;
  kind: "delivery" | "item" | "parent" | "plain";
}

const EFFECTS: Record<Finished["kind"], string> = {
  delivery: "Its delivery is rerun, and goes to the subscription's present destination.",
  item: "Its target resumes at this stage, in a new job, and goes on through the later stages.",
  parent:
    "It starts afresh as a new job, with every target, those that completed too. To resume instead, use Rerun failed targets on its page.",
  plain: "It runs again as a new job with the same payload, and repeats any side effects that it had.",
};

const REFUSALS: Record<string, string> = {
  "Writes that only their callers can repeat":
    "It is a write with sync rules. Only its caller can repeat it.",
  "Delivered already": "Its delivery has been delivered.",
  "Already rerun": "Its delivery is under way again.",
  "Subscription deleted": "Its subscription has been deleted, so its delivery has nowhere to go.",
  "Delivery expired": "Its delivery has expired.",
};

export async function previewRerun(sql: Queryable, id: string): Promise<RerunPreview> {
  const [job] = await sql<Finished[]>`
    select ${rerunFault(sql)} as fault, ${keyHolder(sql)} as "holderId",
      coalesce(item.rerun_job_id, (select id from signalbox.job where id = j.rerun_id)) as "standInId",
      case when j.delivery_id is not null then 'delivery' when item.job_id is not null then 'item'
        when exists (select from signalbox.fan_out where job_id = j.id and state = 'settled') then 'parent'
        else 'plain' end as kind
    from signalbox.job_history j left join lateral (
      select w.job_id, w.rerun_job_id from signalbox.fan_out f join signalbox.work_item w on w.fan_out_id = f.id
      where f.job_id = j.parent_id and not f.reports and w.job_id = j.id and w.state in ('failed', 'killed')) item on true
    where j.id = ${id}::int8`;
  const refused = (message: string): RerunPreview => ({ possible: false, message });
  if (!job) return refused(`It is ${await readState(sql, id)}, and only a finished job can be rerun.`);
  if (job.standInId) return refused(`Job ${job.standInId} is its rerun already.`);
  if (job.holderId)
    return refused(`Job ${job.holderId} has its key and is unfinished. Rerun it once that job has finished.`);
  return job.fault
    ? refused(REFUSALS[job.fault] ?? job.fault)
    : { possible: true, message: EFFECTS[job.kind] };
}
