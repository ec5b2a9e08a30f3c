import type { Queryable } from "../../../../db/connection";

// Small, since each may take a report of 25 MiB with it.
const BATCH = 500;

/** Deletes a batch of deliveries that ended before the retention period, with their reports. Returns whether more wait. */
export async function expireDeliveries(sql: Queryable, retentionMs: number): Promise<boolean> {
  const { count } = await sql`
    delete from signalbox.delivery where id = any(array(
      select id from signalbox.delivery
      where finished_at < now() - ${retentionMs}::bigint * interval '1 millisecond'
      order by finished_at limit ${BATCH}::integer for update skip locked))`;
  return count === BATCH;
}
