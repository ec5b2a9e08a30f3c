import type postgres from "postgres";
import type { Queryable } from "../../../../db/connection";

/**
 * A subquery of the unfinished jobs at every level below the jobs of `parents`, which a kill or a cancel reaches: the work
 * items of a fan-out, and the children of steps.
 */
export function liveBelow(sql: Queryable, parents: postgres.Fragment): postgres.Fragment {
  const columns = sql`j.id, j.state, j.stop, j.has_steps, case when j.state = 'parked' and j.waits_for = 'work-items' then j.parked_on end`;
  return sql`
    with recursive reached (id, state, stop, has_steps, fan_out, is_below) as (
      select ${columns}, false from (${parents}) as parent (id), lateral (select * from signalbox.live_job where id = parent.id offset 0) j
      union
      select below.* from reached, lateral (
        select ${columns}, true from signalbox.live_job j where j.item_of = reached.fan_out
        union all
        select ${columns}, true from signalbox.live_job j
        where reached.has_steps and j.parent_id = reached.id and j.item_of is null) as below)
    select id, state, stop from reached where is_below`;
}

/** The ids of those of them that are running. */
export function runningBelow(sql: Queryable, parents: postgres.Fragment): postgres.Fragment {
  return sql`select id from (${liveBelow(sql, parents)}) j where state = 'running' and stop is null`;
}

export async function countRunningBelow(sql: Queryable, ids: readonly string[]): Promise<number> {
  const given = sql`select unnest(${ids}::int8[])`;
  const [{ count }] = await sql<[{ count: number }]>`
    select count(*)::int from (${runningBelow(sql, given)}) items where id <> all (${ids}::int8[])`;
  return count;
}
