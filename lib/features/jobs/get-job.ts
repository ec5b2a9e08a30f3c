import type { Sql } from "../../../db/connection";
import { noSuchJob, readJob, selectJobs } from "../../engine/store";
import { isFinished } from "../../model/states";

/**
 * One job as JSON text. Its payload and result go in as they are stored: parsing them would round integers
 * past 2^53 and move keys that look like numbers.
 */
export async function getJobJson(sql: Sql, id: string): Promise<string> {
  const job = await readJob(sql, id);
  const [stored] = await sql<{ payload: string; result: string | null }[]>`
    select payload::text, result::text from (${selectJobs(sql, { state: "any", id })}) j`;
  if (!job || !stored) throw noSuchJob(id);

  // It may have finished between the two reads.
  const result = isFinished(job.state) ? stored.result : null;
  const fields = JSON.stringify({ ...job, payload: undefined, result: undefined });
  return `${fields.slice(0, -1)},"payload":${stored.payload},"result":${result ?? "null"}}`;
}
