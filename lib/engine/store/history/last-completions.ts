import type { Fragment } from "postgres";
import { byIndex } from "../../../../db/by-index";
import type { Queryable } from "../../../../db/connection";
import { TICK } from "../reads/batched";

const END_OF_RUN = "tick + (select max(us) from unnest(finished) as us) * interval '1 microsecond'";

/** No index has completed jobs apart from cancelled ones, and one would slow every job. */
const MOST_ROWS = 1000;

export interface LastCompletion {
  at: Date | null;
  /** Set if the read stopped at this time, with jobs unread that ended after `at`. Pass it as `before` to go on. */
  unreadBefore: string | null;
}

/**
 * When each task last completed a job, however long ago: the time outlives the job's history. `after` spares a read of older
 * days. It reads up to `mostRows` of each task's jobs, the newest first.
 */
export async function readLastCompletions(
  sql: Queryable,
  tasks: readonly { task: string; after: Date | null; before?: string }[],
  mostRows = MOST_ROWS,
): Promise<Map<string, LastCompletion>> {
  if (tasks.length === 0) return new Map();
  const afters = tasks.map(({ after }) => after?.toISOString() ?? "-infinity");
  const befores = tasks.map(({ before }) => before ?? "infinity");
  const rows = await byIndex(
    sql,
    sql<{ task: string; at: Date | null; stoppedAt: string | null }[]>`
    select t.task, case when last.state <> 'completed' then to_json(last.finished_at) end as "stoppedAt", greatest(
      case when last.state = 'completed' then last.finished_at end,
      (select ${sql.unsafe(END_OF_RUN)} from (
         select tick, finished from signalbox.job_run r where r.task = t.task and r.tick > t.after - ${sql.unsafe(TICK)}
         order by tick desc limit 1) as latest),
      (select finished_at from signalbox.expired_completion e where e.task = t.task and e.finished_at > t.after)) as at
    from unnest(${tasks.map(({ task }) => task)}::text[], ${afters}::text[]::timestamptz[], ${befores}::text[]::timestamptz[])
      as t (task, after, before)
    left join lateral (
      select finished_at, state from (
        select *, row_number() over (rows unbounded preceding) as place from (
          select finished_at, state from signalbox.job_history h
          where h.task = t.task and h.finished_at > t.after and h.finished_at < least(t.before, now() + interval '1 hour')
            and h.retention <> 'failed'
          order by finished_at desc limit ${mostRows}::int) as newest) as numbered
      where state = 'completed' or place = ${mostRows}::int limit 1) as last on true`,
  );
  return new Map(
    rows.map(({ task, at, stoppedAt }) => {
      const isSettled = !stoppedAt || (at !== null && at > new Date(stoppedAt));
      return [task, { at, unreadBefore: isSettled ? null : stoppedAt }];
    }),
  );
}

/** For a day of history or of runs that is about to be dropped. */
export async function keepLastCompletions(sql: Queryable, table: Fragment, ofRuns: boolean): Promise<void> {
  const latest = ofRuns
    ? sql`select task, max(tick) + ${sql.unsafe(TICK)} from ${table} group by task`
    : sql`select task, max(finished_at) from ${table} where state = 'completed' group by task`;
  await sql`
    insert into signalbox.expired_completion as e (task, finished_at) ${latest} order by task
    on conflict (task) do update set finished_at = greatest(e.finished_at, excluded.finished_at)`;
}
