import { transaction, type Sql } from "../../../../db/connection";
import type { Retention } from "../../../model/config/settings";

export interface TableSize {
  /** What it holds: `live` jobs, `retried` attempts, a class of retention, or else the table's own name. */
  holds: string;
  bytes: number;
  /** Of a day's partition: its class, and how long ago the day ended. Today's is negative. */
  class: keyof Retention | null;
  endedMsAgo: number | null;
}

/** Every table of the schema. */
export function readTableSizes(sql: Sql): Promise<TableSize[]> {
  return transaction(sql, async (tx) => {
    // Measuring a table waits for any DDL on it.
    await tx`select set_config('lock_timeout', '200', true)`;
    return tx<TableSize[]>`
      select coalesce(class, case relname when 'live_job' then 'live' when 'attempt' then 'retried' else relname::text end) as holds,
        coalesce(pg_total_relation_size(oid), 0)::float8 as bytes, class,
        date_part('epoch', (now() at time zone 'UTC') - (to_date(day, 'YYYYMMDD') + 1)) * 1000 as "endedMsAgo"
      from pg_class, substring(relname from '^(?:job_history_[a-z]+|job_batch|job_run|event)_([0-9]{8})$') as day,
        lateral (select case when day is not null then coalesce(substring(relname from '^job_history_([a-z]+)_'),
          case when relname like 'event%' then 'events' else 'completed' end) end) c (class)
      where relnamespace = 'signalbox'::regnamespace and relkind = 'r'`;
  });
}
