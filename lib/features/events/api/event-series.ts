import type { Queryable } from "../../../../db/connection";
import { isoTimes } from "../../../model/api/iso-times";
import type { EventSeries, EventSeriesQuery } from "../model/api";

const MAX_POINTS = 120;
const MAX_NAMES = 100;
const STEP_MINUTES = [1, 3, 5, 15, 30, 60, 120];
const LONGEST_STEP_MINUTES = 360;

export async function getEventSeries(
  sql: Queryable,
  { range, name }: EventSeriesQuery,
): Promise<EventSeries> {
  const minutes = STEP_MINUTES.find((step) => range / 60_000 / step <= MAX_POINTS) ?? LONGEST_STEP_MINUTES;
  const step = sql`(${minutes}::int * interval '1 minute')`;
  const start = sql`date_bin(${step}, now() - ${range}::float8 * interval '1 ms', 'epoch')`;
  const [points, names] = await Promise.all([
    sql<{ at: Date; count: number }[]>`
      with counted as (
        select date_bin(${step}, at, 'epoch') as at, sum(count) as count from signalbox.event_stat
        where at >= ${start} ${name ? sql`and name = ${name}` : sql``} group by 1)
      select at, coalesce(count, 0)::float8 as count
      from generate_series(${start}, now(), ${step}) as steps (at) left join counted using (at) order by at`,
    sql<EventSeries["names"]>`
      select name, sum(count)::float8 as count from signalbox.event_stat where at >= ${start}
      group by name order by 2 desc, name limit ${MAX_NAMES}::int`,
  ]);
  return { stepMs: minutes * 60_000, points: points.map(isoTimes), names: [...names] };
}
