import type postgres from "postgres";
import type { Queryable } from "../../../db/connection";

/**
 * Ids as runs of consecutive ones: "gap,length,gap,length", where a gap counts from the end of the run before.
 * A backlog is mostly one run, and scattered ids make small numbers that compress well.
 */
export type IdSet = string;

const MAX_ID = 2n ** 63n - 1n;

/** An expression for the set of the `id` column of a query. */
export function idSetOf(sql: Queryable, rows: postgres.Fragment): postgres.Fragment {
  return sql`(
    select coalesce(string_agg(gap || ',' || length, ',' order by first), '') from (
      select first, length, first - lag(first + length, 1, 0::int8) over (order by first) as gap from (
        select min(id) as first, max(id) - min(id) + 1 as length
        from (select id, id - dense_rank() over (order by id) as run from (${rows}) ids) numbered
        group by run) runs) spaced)`;
}

export async function readIdSet(sql: Queryable, rows: postgres.Fragment): Promise<IdSet> {
  const [{ ids }] = await sql<[{ ids: IdSet }]>`select ${idSetOf(sql, rows)} as ids`;
  return ids;
}

function* runsOf(set: IdSet): Generator<[first: bigint, end: bigint]> {
  let end = 0n;
  for (const [, gap = "", length = ""] of set.matchAll(/(\d+),(\d+)/g)) {
    const first = end + BigInt(gap);
    end = first + BigInt(length);
    yield [first, end];
  }
}

export function isIdSet(text: string): boolean {
  if (/[^\d,]|\d{20}/.test(text)) return false;
  for (const [, end] of runsOf(text)) if (end > MAX_ID) return false;
  return true;
}

export function sizeOf(set: IdSet): number {
  let size = 0;
  for (const [first, end] of runsOf(set)) size += Number(end - first);
  return size;
}

/** An expression of the type int8multirange. */
export function rangesOf(sql: Queryable, set: IdSet): postgres.Fragment {
  const ranges = Array.from(runsOf(set), ([first, end]) => `[${first},${end})`);
  return sql`(select ${`{${ranges.join()}}`}::text::int8multirange)`;
}

/** The condition that a row's `id` was confirmed. Without a plan, every row was. */
export function confirmedIn(sql: Queryable, set: IdSet | undefined): postgres.Fragment {
  return set === undefined ? sql`true` : sql`id <@ ${rangesOf(sql, set)}`;
}
