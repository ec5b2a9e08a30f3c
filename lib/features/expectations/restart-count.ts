import type { Queryable } from "../../../db/connection";
import type { ExpectationKey } from "./read-expectations";

/** Nothing is owed for the time until now. Returns how many of them there are. */
export async function restartCount(sql: Queryable, keys: readonly ExpectationKey[]): Promise<number> {
  const { count } = await sql`
    update signalbox.expectation set counts_from = clock_timestamp()
    where (kind, name) in (
      select * from unnest(${keys.map(({ kind }) => kind)}::text[], ${keys.map(({ name }) => name)}::text[]))`;
  return count;
}
