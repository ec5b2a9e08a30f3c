import type { Fragment } from "postgres";
import type { Queryable } from "../../../../db/connection";
import type { LeftoverPart } from "./part";

/** Each finding's first rows of one target. Those that were last seen under way come last. */
export function selectGiven(
  sql: Queryable,
  { target }: LeftoverPart,
  findingIds: readonly string[],
  most: number,
): Fragment {
  return sql`
    select l.* from unnest(${findingIds}::int8[]) as f (id), lateral (
      select * from signalbox.leftover where finding_id = f.id and target = ${target}::text
      order by under_way, id limit ${most}::int) l`;
}

/** Of the rows in the CTE `given`, what waits for an operator. One that a bulk action is about to rerun does not. */
export function selectLeft(sql: Queryable, part: LeftoverPart): Fragment {
  const aboutToRerun = sql`
    select unnest(ids) from signalbox.bulk b join signalbox.bulk_batch on bulk_id = b.id
    where b.state = 'running' and b.action = 'rerun' and b.target = ${part.target}::text`;
  return sql`select * from (${part.follow(sql)}) followed where state is not null and (id in (${aboutToRerun})) is not true`;
}
