import type { Fragment } from "postgres";
import { byIndex } from "../../../../db/by-index";
import type { Queryable } from "../../../../db/connection";
import { TICK } from "../reads/batched";

const END_OF_RUN = "tick + (select max(us) from unnest(finished) as us) * interval '1 microsecond'";

/**
 * When each task last completed a job, however long ago: the time outlives the job's history. A task is left out if it has
 * none after its `after`, which spares a read of older days.
 */
export async function readLastCompletions(
  sql: Queryable,
  tasks: readonly { task: string; after: Date | null }[],
): Promise<Map<string, Date>> {
  if (tasks.length === 0) return new Map();
  const afters = tasks.map(({ after }) => after?.toISOString() ?? "-infinity");
  const rows = await byIndex(
    sql,
    sql<{ task: string; at: Date | null }[]>`
    select t.task, greatest(
      (select finished_at from signalbox.job_history h
       where h.task = t.task and h.finished_at > t.after and h.finished_at < now() + interval '1 hour'
         and h.retention <> 'failed' and h.state || '' = 'completed'
       order by finished_at desc limit 1),
      (select ${sql.unsafe(END_OF_RUN)} from (
         select tick, finished from signalbox.job_run r where r.task = t.task and r.tick > t.after - ${sql.unsafe(TICK)}
         order by tick desc limit 1) as latest),
      (select finished_at from signalbox.expired_completion e where e.task = t.task and e.finished_at > t.after)) as at
    from unnest(${tasks.map(({ task }) => task)}::text[], ${afters}::text[]::timestamptz[]) as t (task, after)`,
  );
  return new Map(rows.flatMap(({ task, at }) => (at ? [[task, at]] : [])));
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
