import type { Queryable } from "../../../../db/connection";

/** A vacuum reads the table's indexes whole, so a larger backlog has to leave more dead rows to be worth one. */
const DEAD_ROWS = 50_000;
const DEAD_PER_LIVE_ROW = 0.5;

async function countRows(sql: Queryable): Promise<{ dead: number; live: number }> {
  const [rows] = await sql<[{ dead: number; live: number }]>`
    select pg_stat_get_dead_tuples(oid)::float8 as dead, pg_stat_get_live_tuples(oid)::float8 as live
    from pg_class where oid = 'signalbox.live_job'::regclass`;
  return rows;
}

/**
 * Vacuums the job table if that is worth it. Each job leaves a dead row or two, and autovacuum comes by once a minute at
 * best, or not at all while its workers are busy with larger tables. Returns the dead rows that it could not remove,
 * as under an old transaction. Pass those back as `kept`, so that they alone do not call for another vacuum.
 */
export async function vacuumJobs(sql: Queryable, kept = 0): Promise<number> {
  const { dead, live } = await countRows(sql);
  if (dead - kept < DEAD_ROWS + DEAD_PER_LIVE_ROW * (live + kept)) return Math.min(kept, dead);
  // It steps aside for another node's vacuum or the server's. For a role that does not own the table it does nothing.
  await sql`vacuum (skip_locked, parallel 0) signalbox.live_job, signalbox.job_claim`.simple();
  return (await countRows(sql)).dead;
}
