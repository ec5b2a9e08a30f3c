import type { Queryable } from "../../../db/connection";
import { bucketOf } from "../../model/histogram";

export interface SlowCount {
  at: number;
  runs: number;
  slow: number;
}

/**
 * How many of a task's attempts took longer than `slowMs`, in those steps of a tier that start at `times`, the earliest
 * first. It looks each step up, so its cost does not grow with the other tasks.
 */
export function readSlowCounts(
  sql: Queryable,
  task: string,
  slowMs: number,
  stepMs: number,
  times: readonly number[],
): Promise<SlowCount[]> {
  return sql<SlowCount[]>`
    select step.at, sum(bucket.value::float8) as runs,
      coalesce(sum(bucket.value::float8) filter (where bucket.key::int > ${bucketOf(slowMs)}::int), 0) as slow
    from unnest(${times}::float8[]) as step (at), signalbox.task_total own,
      lateral (
        select durations from signalbox.task_rollup r
        where (r.seconds, r.at, r.queue, r.task) = (${stepMs / 1000}::int, to_timestamp(step.at / 1000), own.queue, own.task)
        offset 0) stat,
      jsonb_each_text(stat.durations) bucket
    where own.task = ${task} group by step.at order by step.at`;
}
