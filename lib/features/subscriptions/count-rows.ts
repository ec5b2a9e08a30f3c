import type postgres from "postgres";
import type { Queryable } from "../../../db/connection";
import { cappedAt, type Count } from "../../model/api/common";
/** Counts the rows of a query, up to a cap. */
export async function countRows(sql: Queryable, rows: postgres.Fragment, cap: number): Promise<Count> {
  const [{ count }] = await sql<[{ count: number }]>`
    select count(*)::int from (${rows} limit ${cap + 1}::int) counted`;
  return cappedAt(cap, count);
}
