import type { Queryable } from "../../../../db/connection";

/** Makes sure that history can take jobs that finish at these times, in milliseconds, or else now. */
export async function makePartitions(sql: Queryable, times: readonly number[] = []): Promise<void> {
  await sql`
    select signalbox.make_history_partitions(day) from (
      select now() union select date_trunc('day', to_timestamp(ms / 1000), 'UTC') from unnest(${times}::float8[]) as ms
    ) as days (day)`;
}
