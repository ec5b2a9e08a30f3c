import type { Fragment } from "postgres";
import { byIndex } from "../../../../db/by-index";
import type { Queryable } from "../../../../db/connection";
import { selectJobs } from "./select-jobs";

/** No index has parked or scheduled jobs by their task alone, so this many of each are read, the earliest due first. */
const SEARCHED = 2000;

interface Lane {
  task: string;
  queue: string;
  priority: number;
}

/**
 * For each task of these lanes, the id of the live job that is furthest along. One that has been handed off counts for the
 * task that it was enqueued as.
 */
export async function findLeadingJobs(sql: Queryable, lanes: readonly Lane[]): Promise<Map<string, string>> {
  if (lanes.length === 0) return new Map();
  const columns = sql`id, state, run_at, coalesce(first_task, task) as task`;
  const rows = await byIndex(
    sql,
    sql<{ task: string; id: string }[]>`
    with lane as (
      select * from jsonb_to_recordset(${JSON.stringify(lanes)}::text::jsonb) as l (task text, queue text, priority integer))
    select distinct on (task) task, id from (
      select ${columns} from (${selectJobs(sql, { state: "live", claimed: true })}) j
      union all
      select ${columns} from (${selectJobs(sql, { state: "parked", limit: SEARCHED })}) j
      union all
      select ${columns} from (${selectJobs(sql, { state: "scheduled", limit: SEARCHED })}) j
      union all
      select first.* from lane, lateral (
        (select ${columns} from signalbox.live_job j where state = 'ready' and j.queue = lane.queue and j.task = lane.task
         order by priority, run_at, id limit 1)
        union all
        (select ${columns} from signalbox.live_job j
         where state = 'scheduled' and not held and j.priority = lane.priority and j.queue = lane.queue and j.task = lane.task
         order by run_at limit 1)) as first) as found
    where task in (select task from lane)
    order by task, array_position(array['running', 'prefetched', 'ready', 'parked'], state), run_at, id`,
  );
  return new Map(rows.map(({ task, id }) => [task, id]));
}

/** For each task, the id of the last job that has failed, or been killed or cancelled, since a time. */
export async function findLastEnded(
  sql: Queryable,
  tasks: readonly { task: string; after: Date }[],
): Promise<Map<string, string>> {
  if (tasks.length === 0) return new Map();
  const rows = await byIndex(
    sql,
    sql<{ task: string; id: string }[]>`
    select t.task, last.id
    from unnest(${tasks.map(({ task }) => task)}::text[], ${tasks.map(({ after }) => after.toISOString())}::text[]::timestamptz[])
      as t (task, after), lateral (
      select id, state from signalbox.job_history h where h.task = t.task and h.finished_at > t.after
      order by finished_at desc limit 1) as last
    where last.state <> 'completed'`,
  );
  return new Map(rows.map(({ task, id }) => [task, id]));
}

/** A subquery of the last failed attempt of a live job. */
export function selectLastFailure(sql: Queryable, jobId: Fragment): Fragment {
  const failed = sql`from signalbox.attempt a where a.job_id = ${jobId} and a.error is not null`;
  return sql`select error, stack, finished_at from signalbox.attempt where id = (select max(id + 0) ${failed})`;
}
