import type { Fragment } from "postgres";
import type { Sql } from "../../../../db/connection";
import { errorCode } from "../../../../db/faults";
import { hasTable } from "../../../../db/migrations";
import type { Retention } from "../../../model/config/settings";
import type { RetentionClass } from "../../../model/states";
import { allHooks } from "../owners";
import { keepLastCompletions } from "./last-completions";

interface Partition {
  name: string;
  parent: string;
  class: RetentionClass;
  /** YYYYMMDD. */
  day: string;
  endedMsAgo: number;
  /** Null once it is detached. */
  detaching: boolean | null;
}

// Another node has just done, or is doing, the same step.
const RACED = new Set(["42P01", "55000", "40P01"]);

/** A subquery of the ids of a partition's jobs. Batches have none of their own: runs say which of their jobs are history. */
function jobsIn(sql: Sql, { name, parent, day }: Partition): Fragment | undefined {
  if (parent === "job_batch") return undefined;
  if (parent !== "job_run") return sql`select id from signalbox.${sql(name)}`;
  return sql`
    select job.id from signalbox.${sql(name)} r join signalbox.${sql(`job_batch_${day}`)} b on b.id = r.batch_id,
      unnest(b.ids[r.first_place:r.first_place + cardinality(r.finished) - 1], r.finished) as job (id, finished)
    where job.finished is not null`;
}

/** Batches are kept by the day of their claim, and a job may finish long after that. */
async function isNeeded(sql: Sql, { parent, day }: Partition, keepMs: number): Promise<boolean> {
  if (parent === "job_batch") return hasTable(sql, `job_run_${day}`);
  if (parent !== "job_run") return false;
  const [{ needed }] = await sql<[{ needed: boolean }]>`
    select exists (select from signalbox.job_claim where to_char(claimed_at at time zone 'UTC', 'YYYYMMDD') = ${day}::text)
      or exists (select from signalbox.${sql(`job_run_${day}`)} where tick > now() - ${keepMs}::float8 * interval '1 ms') as needed`;
  return needed;
}

async function dropPartition(sql: Sql, partition: Partition): Promise<void> {
  const [table, parent] = [sql`signalbox.${sql(partition.name)}`, sql`signalbox.${sql(partition.parent)}`];
  // First, so that no reader finds them in neither place.
  if (partition.parent !== "job_batch" && partition.class !== "failed")
    await keepLastCompletions(sql, table, partition.parent === "job_run");
  // A plain drop would queue for a lock behind any reader, and every outcome would queue behind it.
  if (partition.detaching === false)
    await sql`alter table ${parent} detach partition ${table} concurrently`.simple();
  if (partition.detaching === true)
    await sql`alter table ${parent} detach partition ${table} finalize`.simple();
  const jobs = jobsIn(sql, partition);
  if (jobs) {
    await sql`delete from signalbox.attempt a using (${jobs}) h where h.id = a.job_id`;
    await sql`delete from signalbox.late_fault f using (${jobs}) h where h.id = f.job_id`;
    if (partition.parent !== "job_run")
      for (const hooks of await allHooks()) await hooks.expired?.(sql, jobs);
    await sql`
      insert into signalbox.stale_words (segment, shrunk) select distinct signalbox.word_segment(id), true from (${jobs}) h`;
  }
  await sql`drop table if exists ${table}`.simple();
}

/** Drops each day of history once its last job is past retention. Safe to run twice, and after a crash midway. */
export async function dropExpiredHistory(
  sql: Sql,
  retention: Pick<Retention, RetentionClass>,
): Promise<void> {
  const partitions = await sql<Partition[]>`
    select c.relname as name, left(c.relname, -9) as parent, day, i.inhdetachpending as detaching,
      coalesce(substring(c.relname from '^job_history_([a-z]+)'), 'completed') as class,
      date_part('epoch', (now() at time zone 'UTC') - (to_date(day, 'YYYYMMDD') + 1)) * 1000 as "endedMsAgo"
    from pg_class c left join pg_inherits i on i.inhrelid = c.oid,
      substring(c.relname from '^job_(?:history_[a-z]+|run|batch)_([0-9]{8})$') as day
    where c.relnamespace = 'signalbox'::regnamespace and c.relkind = 'r' and day is not null
    order by c.relname like 'job_batch%', i.inhdetachpending desc, c.relname`;
  for (const partition of partitions) {
    const keepMs = retention[partition.class];
    try {
      const isKept =
        partition.detaching === false &&
        (partition.endedMsAgo < keepMs || (await isNeeded(sql, partition, keepMs)));
      if (!isKept) await dropPartition(sql, partition);
    } catch (error) {
      if (!RACED.has(errorCode(error) ?? "")) throw error;
    }
  }
}

/** Removes the keys of jobs that have finished. Returns whether more may remain. */
export async function pruneKeys(sql: Sql): Promise<boolean> {
  const batch = 10_000;
  const { count } = await sql`
    delete from signalbox.job_key where ctid = any (array(
      select k.ctid from signalbox.job_key k
      where not exists (select from signalbox.live_job where id = k.job_id)
        and not exists (select from signalbox.live_job where id = k.previous_id)
      limit ${batch} for update skip locked))`;
  return count === batch;
}

export async function pruneStackRequests(sql: Sql): Promise<void> {
  await sql`delete from signalbox.stack_request where created_at < now() - interval '1 minute'`;
}
