import type { Fragment } from "postgres";
import type { Queryable } from "../../../../db/connection";
import { allOf } from "../../../../db/fragments";
import type { AttemptOutcome } from "../../../model/states";

export interface AttemptQuery {
  /** Without it, any other condition may read every attempt. */
  jobId?: string | Fragment;
  /** Those with a lower id. */
  before?: string;
  task?: string;
  outcome?: readonly AttemptOutcome[];
  limit: number;
}

/**
 * A subquery of the attempts that did not end their jobs, the latest first. The attempt that ended a job is in the
 * job's own fields.
 */
export function selectAttempts(
  sql: Queryable,
  { jobId, before, task, outcome, limit }: AttemptQuery,
): Fragment {
  return sql`
    select id, job_id, number, task, outcome, node, release, worker, started_at, finished_at, error, stack, log
    from signalbox.attempt
    where ${allOf(sql, [
      jobId && sql`job_id = ${jobId}::int8`,
      before && sql`id < ${before}::int8`,
      task && sql`task = ${task}::text`,
      outcome && sql`outcome = any (${outcome}::text[])`,
    ])}
    order by id desc limit ${limit}::integer`;
}
