import type postgres from "postgres";
import type { Queryable } from "../../../../db/connection";

/** A subquery: the running work items at every level below the jobs of `parents`, which a kill or a cancel reaches. */
export function runningBelow(sql: Queryable, parents: postgres.Fragment): postgres.Fragment {
  return sql`
    with recursive fans as (
      select parked_on as id from signalbox.live_job
      where state = 'parked' and waits_for = 'work-items' and (id in (${parents})) is true
      union
      select j.parked_on from fans join signalbox.live_job j on j.item_of = fans.id
      where j.state = 'parked' and j.waits_for = 'work-items')
    select id from signalbox.live_job
    where claim is not null and state = 'running' and stop is null and (item_of in (select id from fans)) is true`;
}

export async function countRunningBelow(sql: Queryable, ids: readonly string[]): Promise<number> {
  const given = sql`select unnest(${ids}::int8[])`;
  const [{ count }] = await sql<[{ count: number }]>`
    select count(*)::int from (${runningBelow(sql, given)}) items where id <> all (${ids}::int8[])`;
  return count;
}
