import type { Queryable } from "../../../../db/connection";
import { SignalboxError } from "../../../model/errors";
import type { JobState } from "../../../model/states";

export function noSuchJob(id: string): SignalboxError {
  return new SignalboxError("not_found", `There is no job ${id}. It may have passed its retention period.`);
}

/** One statement, so that a job on its way to history is seen in exactly one of the two tables. */
export async function readState(sql: Queryable, id: string): Promise<JobState> {
  const [row] = await sql<{ state: JobState }[]>`
    select state from signalbox.job where id = ${id}::bigint
    union all select state from signalbox.job_history where id = ${id}::bigint limit 1`;
  if (!row) throw noSuchJob(id);
  return row.state;
}
