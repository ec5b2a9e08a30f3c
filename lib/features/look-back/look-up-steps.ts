import type { Fragment } from "postgres";
import type { Queryable } from "../../../db/connection";
import { bucketOf } from "../../model/histogram";

// Each step is looked up by its key, so the cost does not grow with the other tasks.

/** The steps of a tier that start at `times`. */
export interface TaskSteps {
  task: string;
  stepMs: number;
  times: readonly number[];
}

function stepsOf(sql: Queryable, { task, stepMs, times }: TaskSteps): Fragment {
  return sql`unnest(${times}::float8[]) as step (at),
    (select queue, task from signalbox.task_total where task = ${task}) own,
    lateral (
      select durations from signalbox.task_rollup r
      where (r.seconds, r.at, r.queue, r.task) = (${stepMs / 1000}::int, to_timestamp(step.at / 1000), own.queue, own.task)
      offset 0) stat`;
}

/** Those in which an attempt ended, the earliest first. */
export async function readBusySteps(sql: Queryable, steps: TaskSteps): Promise<number[]> {
  const [{ times }] = await sql<[{ times: number[] | null }]>`
    select json_agg(distinct step.at order by step.at) as times from ${stepsOf(sql, steps)} where durations <> '{}'`;
  return times ?? [];
}

export interface SlowCount {
  at: number;
  runs: number;
  slow: number;
}

/** How many attempts took longer than `slowMs` in each, the earliest first. */
export function readSlowCounts(sql: Queryable, steps: TaskSteps, slowMs: number): Promise<SlowCount[]> {
  return sql<SlowCount[]>`
    select step.at, sum(bucket.value::float8) as runs,
      coalesce(sum(bucket.value::float8) filter (where bucket.key::int > ${bucketOf(slowMs)}::int), 0) as slow
    from ${stepsOf(sql, steps)}, jsonb_each_text(durations) bucket group by step.at order by step.at`;
}
