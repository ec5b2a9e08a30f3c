import { byIndex } from "../../../../db/by-index";
import type { Queryable } from "../../../../db/connection";
import type { LaneName } from "../claim/lanes";

const MOST_COUNTED = 200_000;
const MOST_PRIORITIES = 20;

/** How many of these lanes' ready jobs fell due after one moment, up to another. It reads only those jobs. */
export async function countArrivals(
  sql: Queryable,
  lanes: readonly LaneName[],
  after: Date,
  upTo: Date,
): Promise<number> {
  const ready = sql`signalbox.live_job j where j.state = 'ready' and j.queue = level.queue and j.task = level.task`;
  const statement = sql<{ count: number }[]>`
    with recursive level (queue, task, priority, step) as (
      select *, -2147483648, 0 from unnest(${lanes.map(({ queue }) => queue)}::text[], ${lanes.map(({ task }) => task)}::text[])
      union all
      select queue, task, next.priority, step + 1
      from level, lateral (select j.priority from ${ready} and j.priority > level.priority order by j.priority limit 1) as next
      where step < ${MOST_PRIORITIES}::int)
    select count(*)::int from (
      select from level, lateral (
        select from ${ready} and j.priority = level.priority and j.run_at > ${after}::timestamptz and j.run_at <= ${upTo}::timestamptz
        offset 0) as own
      limit ${MOST_COUNTED}::int) as arrived`;
  return (await byIndex(sql, statement))[0]?.count ?? 0;
}
