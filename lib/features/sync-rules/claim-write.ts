import type { Queryable } from "../../../db/connection";
import type { ClaimedJob } from "../../engine/store";

/** The write at the head of the queue, unless its actor has an earlier one. */
export async function claimWrite(
  sql: Queryable,
  nodeId: string,
  claim: string,
): Promise<ClaimedJob | undefined> {
  const [job] = await sql<(ClaimedJob & { payload: string })[]>`
    select id, claim, task, queue, priority, date_part('epoch', run_at) * 1000 as "runAt", attempts, failures, losses,
      name, rule, depth, delivery_id as "deliveryId", false as keyed, item_of as "itemOf", resumed, trace, payload::text,
      true as limited
    from signalbox.claim_write(${nodeId}::bigint, ${claim}::bigint)`;
  const payloads = Buffer.from(job?.payload.replaceAll("\n", " ") ?? "");
  return job && { ...job, payloads, payloadFrom: 0, payloadTo: payloads.length };
}
