import type { Queryable } from "../../db/connection";

/**
 * Analyzes the job table once it has outgrown its statistics. A quiet system's say that it is empty, and by them the
 * planner joins a batch of outcomes to the whole of a sudden backlog, row by row, until autovacuum comes by a minute
 * later. `seenRows` is how many the caller knows it to hold: the server's own count can be seconds behind.
 */
export async function refreshStatistics(sql: Queryable, seenRows = 0): Promise<void> {
  const [table] = await sql<{ outgrown: boolean }[]>`
    select pg_relation_size(oid) / 8192 > 4 * relpages + 200
      or pg_stat_get_live_tuples(oid) > 4 * greatest(reltuples, 0) + 5000
      or ${seenRows}::integer > 4 * greatest(reltuples, 0) as outgrown
    from pg_class where oid = 'signalbox.job'::regclass`;
  if (table?.outgrown)
    await sql`analyze (skip_locked) signalbox.job (id, state, queue, task, priority, node_id)`;
}
