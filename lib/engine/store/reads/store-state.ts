import type { Fragment } from "postgres";
import type { Queryable } from "../../../../db/connection";
import { underOpenClaims } from "./open-claims";

// Facts about the store as a whole.

/**
 * A subquery of one row, cheap at any size. `changes` is text that moves when any job does. `busy` is whether a job is
 * ready or claimed: under an old transaction, that steps over every row that has died since.
 */
export function jobActivity(sql: Queryable): Fragment {
  return sql`
    select changes,
      -- Outside the aggregate, so that it is read only if it is used. And from the far end of the ready index: EXISTS
      -- would read the table, whose front a drain has emptied.
      claims > 0 or (select max(queue) from signalbox.live_job where state = 'ready') is not null as busy
    from (
      select count(*) as claims, concat_ws(' ',
        (select max(id) from signalbox.live_job where id > (select last_value - 1000 from signalbox.job_id_seq)),
        (select min(run_at) from signalbox.live_job where state = 'scheduled' and not held),
        (select max(id) from signalbox.attempt),
        (select max(finished_at) from signalbox.job_history where finished_at > now() - interval '1 hour'),
        (select max(tick) from signalbox.job_run),
        -- A row's xmin changes with each write to it: a start, progress, a log line, a kill.
        sum(written_by::text::int8)) as changes
      from (
        (select written_by from (${underOpenClaims(sql, "live_job")}) j limit 5000)
        union all
        select written_by from (${underOpenClaims(sql, "job_claim")}) b) claimed) summed`;
}

/** By whether an id has been given out, which retention does not undo. Nor does a rollback. */
export async function everEnqueued(sql: Queryable): Promise<boolean> {
  const [{ called }] = await sql<[{ called: boolean }]>`select is_called as called from signalbox.job_id_seq`;
  return called;
}

/** The space that live jobs take, and the dead rows in it that wait for a vacuum. */
export async function readLiveStorage(sql: Queryable): Promise<{ bytes: number; deadRows: number }> {
  const [storage] = await sql<[{ bytes: number; deadRows: number }]>`
    select pg_total_relation_size('signalbox.live_job')::float8 as bytes,
      pg_stat_get_dead_tuples('signalbox.live_job'::regclass)::float8 as "deadRows"`;
  return storage;
}

/** A condition, as text for generated SQL: whether this database takes its jobs from a publisher. */
export const JOBS_ARE_REPLICATED =
  "exists (select from pg_subscription_rel s where s.srrelid = 'signalbox.live_job'::regclass)";
