import { transaction, type Queryable } from "../../../db/connection";
import { lockJobs, selectJobs, stopJobs } from "../../engine/store";

/** Bars these writes from starting, and returns the ids of those that certainly had not. */
export function withdrawWrites(sql: Queryable, ids: readonly string[], by: string): Promise<string[]> {
  return transaction(sql, async (tx) => {
    const unclaimed = await lockJobs(tx, { id: ids, claimed: false }, ["id"]);
    // A row that is locked is being marked done.
    await tx`
      update signalbox.sync_write set start_by = '-infinity' where job_id in (
        select job_id from signalbox.sync_write where job_id = any (${ids}::bigint[]) and not sealed for update skip locked)`;
    const waiting = unclaimed.map(({ id }) => id);
    return waiting.length === 0 ? [] : (await stopJobs(tx, waiting, "cancel", by)).ended;
  });
}

/** Keeps waiting writes wanted, each for its own number of milliseconds. One that has lapsed stays so. */
export async function renewWrites(
  sql: Queryable,
  writes: readonly { id: string; forMs: number }[],
): Promise<void> {
  await sql`
    update signalbox.sync_write w set start_by = now() + renewed.ms * interval '1 ms'
    from unnest(${writes.map(({ id }) => id)}::bigint[], ${writes.map(({ forMs }) => forMs)}::float8[]) as renewed (id, ms),
      lateral (
        select job_id from signalbox.sync_write where job_id = renewed.id and not sealed for update skip locked) as free
    where w.job_id = free.job_id and w.start_by > now()
      and exists (${selectJobs(sql, { state: "live", id: sql`renewed.id`, where: sql`j.state <> 'running'` })})`;
}
