import type { Fragment } from "postgres";
import type { Queryable } from "../../../../../db/connection";
import { allOf, unionAll } from "../../../../../db/fragments";
import { sortKey, timeColumn, type JobOrder, type Position } from "../job-order";
import { isShort, selectJobs } from "../select-jobs";
import type { ListOrder, Path } from "./paths";

interface Scan {
  paths: readonly Path[];
  order: ListOrder;
  after: Position | null;
  /** How many rows to test at most, along each path and lane, and how many matches to stop at. */
  window: number;
  wanted: number;
}

interface Scanned<Row> {
  /** Each with the time of its place. */
  found: (Row & { time: string })[];
  /** Where the window ends, unless it holds all the jobs that are left. */
  end: Position | null;
}

const ORDERS: Record<ListOrder, JobOrder> = {
  newest: "id desc",
  due: "due",
  longest: "started",
  finished: "finished desc",
};

function exactTime(sql: Queryable, order: JobOrder): Fragment {
  return sql`to_char(${sql(timeColumn(order))} at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"')`;
}

/** The nearest place that is a window ahead on any path. Most paths find it in their index alone. */
async function windowEnd(
  sql: Queryable,
  { paths, after, window }: Scan,
  order: JobOrder,
): Promise<Position | null> {
  // A path with nothing to test stops by itself, at the matches that are wanted.
  const ends = paths
    .filter((path) => path.test && !isShort(path.jobs))
    .map((path) =>
      path.each(sql`
        select ${sql(timeColumn(order))}, id from (${selectJobs(sql, { ...path.jobs, order, after, limit: window })}) j
        order by ${sql.unsafe(sortKey(order))} offset ${window - 1}::int`),
    );
  if (ends.length === 0) return null;
  const [end] = await sql<{ time: string; id: string }[]>`
    select ${exactTime(sql, order)} as time, id from (${unionAll(sql, ends)}) ends
    order by ${sql.unsafe(sortKey(order))} limit 1`;
  return end ? [end.time, end.id] : null;
}

/** Reads one window of jobs in order. One statement, so that a job on its way to history is seen once. */
export async function scanJobs<Row>(sql: Queryable, scan: Scan, columns: Fragment): Promise<Scanned<Row>> {
  const { paths, after, wanted: limit } = scan;
  if (paths.length === 0) return { found: [], end: null };
  const order = ORDERS[scan.order];
  const end = await windowEnd(sql, scan, order);

  const matches = paths.map(({ jobs, test, each }) =>
    each(selectJobs(sql, { ...jobs, where: allOf(sql, [jobs.where, test]), order, after, upTo: end, limit })),
  );
  const sorted = (): Fragment => sql`order by ${sql.unsafe(sortKey(order))}`;
  const found = await sql<(Row & { time: string })[]>`
    select ${columns}, ${exactTime(sql, order)} as time
    from (select * from (${unionAll(sql, matches)}) merged ${sorted()} limit ${limit}::int) j ${sorted()}`;
  return { found, end };
}
