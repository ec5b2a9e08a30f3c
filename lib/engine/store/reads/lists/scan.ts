import type { Fragment } from "postgres";
import type { Queryable } from "../../../../../db/connection";
import { allOf, unionAll } from "../../../../../db/fragments";
import type { ListOrder, Path } from "./paths";

/** A place in an order: a job's time, to the microsecond, and its id. */
export type Position = [time: string, id: string];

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

const TIME_COLUMN = { newest: "created_at", due: "run_at", longest: "started_at", finished: "finished_at" };

function sortKey(sql: Queryable, order: ListOrder): Fragment {
  if (order === "newest") return sql`id desc`;
  return order === "finished" ? sql`finished_at desc, id desc` : sql`${sql(TIME_COLUMN[order])}, id`;
}

function exactTime(sql: Queryable, order: ListOrder): Fragment {
  return sql`to_char(${sql(TIME_COLUMN[order])} at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"')`;
}

/** The jobs that come after one place, up to and including another. */
function between(sql: Queryable, order: ListOrder, after: Position | null, end: Position | null): Fragment {
  if (order === "newest")
    return allOf(sql, [!!after && sql`id < ${after[1]}::int8`, !!end && sql`id >= ${end[1]}::int8`]);
  const column = sql(TIME_COLUMN[order]);
  const [past, before] = order === "finished" ? ["<", ">"] : [">", "<"];
  // The comparison of the time alone is the one that prunes partitions.
  const side = ([time, id]: Position, sign: string, orAt: string): Fragment => sql`
    ${column} ${sql.unsafe(`${sign}=`)} ${time}::text::timestamptz
    and (${column}, id) ${sql.unsafe(sign + orAt)} (${time}::text::timestamptz, ${id}::int8)`;
  return allOf(sql, [!!after && side(after, past, ""), !!end && side(end, before, "=")]);
}

/** The nearest place that is a window ahead on any path. Most paths find it in their index alone. */
async function windowEnd(sql: Queryable, { paths, order, after, window }: Scan): Promise<Position | null> {
  // A path with nothing to test stops by itself, at the matches that are wanted.
  const ends = paths
    .filter((path) => path.test && !path.short)
    .map((path) =>
      path.each(sql`
        select ${sql(TIME_COLUMN[order])}, id from (${path.rows(between(sql, order, after, null))}) j
        order by ${sortKey(sql, order)} offset ${window - 1}::int limit 1`),
    );
  if (ends.length === 0) return null;
  const [end] = await sql<{ time: string; id: string }[]>`
    select ${exactTime(sql, order)} as time, id from (${unionAll(sql, ends)}) ends
    order by ${sortKey(sql, order)} limit 1`;
  return end ? [end.time, end.id] : null;
}

/** Reads one window of jobs in order. One statement, so that a job on its way to history is seen once. */
export async function scanJobs<Row>(sql: Queryable, scan: Scan, columns: Fragment): Promise<Scanned<Row>> {
  const { paths, order, after, wanted } = scan;
  if (paths.length === 0) return { found: [], end: null };
  const end = await windowEnd(sql, scan);

  const first = (): Fragment => sql`order by ${sortKey(sql, order)} limit ${wanted}::int`;
  const matches = paths.map((path) =>
    path.each(sql`
      select * from (${path.rows(between(sql, order, after, end))}) j where ${path.test ?? sql`true`} ${first()}`),
  );
  const found = await sql<(Row & { time: string })[]>`
    select ${columns}, ${exactTime(sql, order)} as time
    from (select * from (${unionAll(sql, matches)}) merged ${first()}) j order by ${sortKey(sql, order)}`;
  return { found, end };
}
