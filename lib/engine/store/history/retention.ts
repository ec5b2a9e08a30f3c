import type { Sql } from "../../../../db/connection";
import { errorCode } from "../../../../db/faults";
import type { Retention } from "../../../model/config/settings";
import type { RetentionClass } from "../../../model/states";

interface Partition {
  name: string;
  class: RetentionClass;
  endedMsAgo: number;
  /** Null once it is detached. */
  detaching: boolean | null;
}

// Another node has just done, or is doing, the same step.
const RACED = new Set(["42P01", "55000", "40P01"]);

async function dropPartition(sql: Sql, { name, class: kind, detaching }: Partition): Promise<void> {
  const table = sql`signalbox.${sql(name)}`;
  const parent = sql`signalbox.${sql(`job_history_${kind}`)}`;
  // A plain drop would queue for a lock behind any reader, and every outcome would queue behind it.
  if (detaching === false) await sql`alter table ${parent} detach partition ${table} concurrently`.simple();
  if (detaching === true) await sql`alter table ${parent} detach partition ${table} finalize`.simple();
  await sql`delete from signalbox.attempt a using ${table} h where h.id = a.job_id`;
  await sql`delete from signalbox.late_fault f using ${table} h where h.id = f.job_id`;
  await sql`drop table if exists ${table}`.simple();
}

/** Drops each day of history once its last job is past retention. Safe to run twice, and after a crash midway. */
export async function dropExpiredHistory(
  sql: Sql,
  retention: Pick<Retention, RetentionClass>,
): Promise<void> {
  const partitions = await sql<Partition[]>`
    select c.relname as name, split_part(c.relname, '_', 3) as class, i.inhdetachpending as detaching,
      date_part('epoch', (now() at time zone 'UTC') - (to_date(right(c.relname, 8), 'YYYYMMDD') + 1)) * 1000 as "endedMsAgo"
    from pg_class c left join pg_inherits i on i.inhrelid = c.oid
    where c.relnamespace = 'signalbox'::regnamespace and c.relkind = 'r' and c.relname ~ '^job_history_[a-z]+_[0-9]{8}$'
    order by i.inhdetachpending desc, c.relname`;
  for (const partition of partitions) {
    if (partition.detaching === false && partition.endedMsAgo < retention[partition.class]) continue;
    await dropPartition(sql, partition).catch((error: unknown) => {
      if (!RACED.has(errorCode(error) ?? "")) throw error;
    });
  }
}

/** Removes the keys of jobs that have finished. Returns whether more may remain. */
export async function pruneKeys(sql: Sql): Promise<boolean> {
  const batch = 10_000;
  const { count } = await sql`
    delete from signalbox.job_key where ctid = any (array(
      select k.ctid from signalbox.job_key k
      where not exists (select from signalbox.job where id = k.job_id)
        and not exists (select from signalbox.job where id = k.previous_id)
      limit ${batch} for update skip locked))`;
  return count === batch;
}

export async function pruneStackRequests(sql: Sql): Promise<void> {
  await sql`delete from signalbox.stack_request where created_at < now() - interval '1 minute'`;
}
