import type { Queryable } from "../../../db/connection";
import { TASK_STAT_SECONDS } from "../../../db/schema/rollups";
import { ALL_QUEUES } from "../../jobs/queue-samples";
import type { Series, SeriesPoint, SeriesQuery } from "../../model/api/series";

const MAX_POINTS = 120;
/** Each is a whole number of the rollups' steps. */
const STEP_SECONDS = [TASK_STAT_SECONDS, 30, 60, 180, 300, 900, 1800, 3600];
const LONGEST_STEP_SECONDS = 7200;

export async function getSeries(sql: Queryable, { range, queue = ALL_QUEUES }: SeriesQuery): Promise<Series> {
  const seconds = STEP_SECONDS.find((step) => range / 1000 / step <= MAX_POINTS) ?? LONGEST_STEP_SECONDS;
  const step = sql`(${seconds}::int * interval '1 second')`;
  const start = sql`date_bin(${step}, now() - ${range}::float8 * interval '1 ms', 'epoch')`;

  const rows = await sql<(Omit<SeriesPoint, "at"> & { at: Date })[]>`
    with ended as (
      select date_bin(${step}, at, 'epoch') as at, sum(completed) as completed, sum(failed) as failed, sum(killed) as killed
      from signalbox.task_stat where at >= ${start} and queue <> '' and ${queue}::text in (queue, ${ALL_QUEUES}::text) group by 1
    ), moments as (
      -- A queue that has no row at a moment which was sampled was idle.
      select at, coalesce(max(waiting) filter (where queue = ${queue}), 0) as waiting,
        coalesce(max(running) filter (where queue = ${queue}), 0) as running,
        coalesce(max(mean_age_ms) filter (where queue = ${queue}), 0) as mean,
        coalesce(max(oldest_age_ms) filter (where queue = ${queue}), 0) as oldest
      from signalbox.queue_sample where at >= ${start} and queue in (${queue}::text, ${ALL_QUEUES}::text) group by at
    ), sampled as (
      select date_bin(${step}, at, 'epoch') as at, max(waiting) as waiting, max(running) as running,
        round(avg(mean)) as mean, max(oldest) as oldest
      from moments group by 1
    )
    select at, coalesce(completed, 0)::float8 as completed, coalesce(failed, 0)::float8 as failed,
      coalesce(killed, 0)::float8 as killed, waiting, running, mean as "meanAgeMs", oldest as "oldestAgeMs"
    from generate_series(${start}, now(), ${step}) as steps (at) left join ended using (at) left join sampled using (at)
    order by at`;
  return { stepMs: seconds * 1000, points: rows.map((row) => ({ ...row, at: row.at.toISOString() })) };
}
