import type { Queryable } from "../../../../db/connection";

const PAGES = 400;

export interface LaneEstimate {
  queue: string;
  task: string;
  /** Two standard errors under the estimate, so that "at least" is nearly always true. */
  atLeast: number;
  meanAgeMs: number;
}

/** Estimates the ready jobs of each lane from a few of the table's pages. The same pages each time, so it holds still. */
export function sampleLanes(sql: Queryable): Promise<LaneEstimate[]> {
  const share = sql`least(1, ${PAGES}::float8 * 8192 / greatest(pg_relation_size('signalbox.live_job'), 1))`;
  return sql<LaneEstimate[]>`
    select queue, task, floor((sum(jobs) - 2 * sqrt(sum(jobs * jobs))) / ${share})::int as "atLeast",
      greatest(date_part('epoch', now()) - sum(due) / sum(jobs), 0) * 1000 as "meanAgeMs"
    from (
      -- By page, whose number is the first four bytes of a ctid.
      select queue, task, count(*)::float8 as jobs, sum(date_part('epoch', run_at)) as due
      from signalbox.live_job tablesample system (100 * ${share}) repeatable (0)
      where state = 'ready' group by queue, task, substring(tidsend(ctid) for 4)) pages
    group by queue, task`;
}
