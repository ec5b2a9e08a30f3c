import type { Queryable } from "../../../../db/connection";
import { hasJobs, keyHolder, readState, selectJobs } from "../../../engine/store";
import type { RerunPreview } from "../model/jobs";
import { findFinished, notesOn, type Reruns } from "./part";
import { refusalCode } from "./refusals";

const AS_A_COPY =
  "It runs again as a new job with the same payload, and repeats any side effects that it had.";

export async function previewRerun(
  sql: Queryable,
  parts: readonly Reruns[],
  id: string,
): Promise<RerunPreview> {
  const refused = (message: string): RerunPreview => ({ possible: false, message });
  const job = await findFinished(sql, id);
  if (!job) return refused(`It is ${await readState(sql, id)}, and only a finished job can be rerun.`);

  const { effect = AS_A_COPY, standInId } = await notesOn(sql, parts, job);
  if (standInId || (job.rerunId && (await hasJobs(sql, { state: "live", id: job.rerunId }))))
    return refused(`Job ${standInId ?? job.rerunId} is its rerun already.`);

  const [found] = await sql<{ code: string | null; holderId: string | null }[]>`
    select ${refusalCode(sql, parts)} as code, ${keyHolder(sql)} as "holderId"
    from (${selectJobs(sql, { state: "finished", id })}) j`;
  const { code, holderId } = found ?? {};
  if (holderId)
    return refused(`Job ${holderId} has its key and is unfinished. Rerun it once that job has finished.`);
  const [refusal] = parts.flatMap(({ refusals }) => refusals?.byCode[code ?? ""] ?? []);
  return refusal && !refusal.inBulkOnly ? refused(refusal.message) : { possible: true, message: effect };
}
