import type { Queryable } from "../../../../db/connection";

/** The SQLSTATE of a row for a day that has no partition. */
export const NO_PARTITION = "23514";

/** Makes sure that jobs can be batched, and can finish, at these times, in milliseconds, or else now. */
export async function makePartitions(sql: Queryable, times: readonly number[] = []): Promise<void> {
  await sql`
    select signalbox.make_history_partitions(day) from (
      select now() union select date_trunc('day', to_timestamp(ms / 1000), 'UTC') from unnest(${times}::float8[]) as ms
    ) as days (day)`;
}
