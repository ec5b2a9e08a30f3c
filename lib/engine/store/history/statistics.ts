import type { Queryable } from "../../../../db/connection";

/**
 * Analyzes the job table once it has outgrown its statistics, which autovacuum takes a minute to notice. That is for
 * the console's reads and operators' actions: the statements that run jobs do not depend on it (see `byIndex`).
 */
export async function refreshStatistics(sql: Queryable): Promise<void> {
  const [table] = await sql<{ outgrown: boolean }[]>`
    select pg_relation_size(oid) / 8192 > 4 * relpages + 200
      or pg_stat_get_live_tuples(oid) > 4 * greatest(reltuples, 0) + 5000 as outgrown
    from pg_class where oid = 'signalbox.live_job'::regclass`;
  if (table?.outgrown)
    await sql`analyze (skip_locked) signalbox.live_job (id, state, queue, task, priority, node_id)`;
}
