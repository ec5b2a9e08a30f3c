import type { Sql } from "../../../../db/connection";
import { errorCode } from "../../../../db/faults";

// Another node has just done, or is doing, the same step.
const RACED = new Set(["42P01", "55000", "40P01"]);

/** The flushes of each collector that are kept however old they are. */
export const KEPT_FLUSHES = 50;

async function dropPartition(sql: Sql, name: string, detaching: boolean | null): Promise<void> {
  const table = sql`signalbox.${sql(name)}`;
  // A plain drop would queue for a lock behind any reader, and every move would queue behind it.
  if (detaching === false)
    await sql`alter table signalbox.event detach partition ${table} concurrently`.simple();
  if (detaching === true) await sql`alter table signalbox.event detach partition ${table} finalize`.simple();
  await sql`drop table if exists ${table}`.simple();
}

async function dropExpiredDays(sql: Sql, retentionMs: number): Promise<void> {
  const partitions = await sql<{ name: string; endedMsAgo: number; detaching: boolean | null }[]>`
    select c.relname as name, i.inhdetachpending as detaching,
      date_part('epoch', (now() at time zone 'UTC') - (to_date(right(c.relname, 8), 'YYYYMMDD') + 1)) * 1000 as "endedMsAgo"
    from pg_class c left join pg_inherits i on i.inhrelid = c.oid
    where c.relnamespace = 'signalbox'::regnamespace and c.relkind = 'r' and c.relname ~ '^event_[0-9]{8}$'
    order by i.inhdetachpending desc, c.relname`;
  for (const { name, endedMsAgo, detaching } of partitions) {
    if (detaching === false && endedMsAgo < retentionMs) continue;
    await dropPartition(sql, name, detaching).catch((error: unknown) => {
      if (!RACED.has(errorCode(error) ?? "")) throw error;
    });
  }
}

async function forgetCollectors(sql: Sql, retentionMs: number): Promise<void> {
  // One that did not stop may only be cut off, and then needs its flushes' rows when it is back.
  await sql`
    delete from signalbox.collector c
    where reported_at < now() - interval '7 days'
      or stopped and reported_at < now() - interval '1 hour'
        and not exists (select from signalbox.event_drop where collector_id = c.id)`;
  await sql`
    delete from signalbox.event_drop d
    where at < now() - interval '7 days' and not exists (select from signalbox.collector where id = d.collector_id)`;
  // A collector's last flush may be retried however long it is cut off, so that row outlives the events.
  await sql`
    delete from signalbox.event_flush f
    where coalesce(moved_at, case when dropped then at end) < now() - interval '10 minutes'
      and coalesce(
        number < (select settled_below from signalbox.collector where id = f.collector_id) - ${KEPT_FLUSHES}::int,
        at < now() - interval '1 day' and (
          at < now() - interval '2 days' - ${retentionMs}::float8 * interval '1 ms'
          or exists (select from signalbox.event_flush where collector_id = f.collector_id and number > f.number)))`;
}

/** Makes tomorrow's partition, and removes what is past retention. Safe to run twice, and after a crash midway. */
export async function tidyEvents(sql: Sql, retentionMs: number): Promise<void> {
  await sql`select signalbox.make_event_partitions(now(), now() + interval '24 hours')`;
  await forgetCollectors(sql, retentionMs);
  await sql`
    delete from signalbox.event_stat where at < now() - greatest(${retentionMs}::float8 * interval '1 ms', interval '30 days')`;
  await dropExpiredDays(sql, retentionMs);
}
