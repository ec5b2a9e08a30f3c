import type { Fragment } from "postgres";
import type { Queryable } from "../../../../db/connection";
import { SignalboxError } from "../../../model/errors";
import type { JobState } from "../../../model/states";
import { readJobs } from "./select-jobs";

export function noSuchJob(id: string): SignalboxError {
  return new SignalboxError("not_found", `There is no job ${id}. It may have passed its retention period.`);
}

export async function readState(sql: Queryable, id: string): Promise<JobState> {
  const [row] = await readJobs(sql, { state: "any", id, limit: 1 }, ["state"]);
  if (!row) throw noSuchJob(id);
  return row.state;
}

/** An expression: the id of the live job that has the `task` and `key` of the job `j`, as an enqueue would find it. */
export function keyHolder(sql: Queryable): Fragment {
  return sql`(
    select max(live.id) from signalbox.job_key k join signalbox.live_job live on live.id in (k.job_id, k.previous_id)
    where k.task = j.task and k.key = j.key)`;
}
