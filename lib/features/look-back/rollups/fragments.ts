import type { Fragment } from "postgres";
import type { Queryable } from "../../../../db/connection";
import type { Tally } from "../../../model/tally";

/** A `Tally` as JSON, from a row that has its columns. */
export function tallyOf(sql: Queryable, row: string): Fragment {
  const r = sql(row);
  return sql`jsonb_build_object(
    'completed', ${r}.completed, 'failed', ${r}.failed, 'killed', ${r}.killed, 'busyMs', ${r}.busy_ms,
    'waitMs', ${r}.wait_ms, 'heldMs', ${r}.held_ms, 'durations', ${r}.durations, 'waits', ${r}.waits)`;
}

export function tallyColumns(sql: Queryable): Fragment {
  return sql`completed, failed, killed, busy_ms, wait_ms, held_ms, durations, waits`;
}

/** Tallies with their keys as a table, whose `at` is in milliseconds. */
export function tallyRows(sql: Queryable, rows: readonly Tally[]): Fragment {
  return sql`(
    select *, "busyMs" as busy_ms, "waitMs" as wait_ms, "heldMs" as held_ms
    from json_to_recordset(${JSON.stringify(rows)}::text::json) as t (
      seconds int, at float8, queue text, task text, rule text, completed int8, failed int8, killed int8,
      "busyMs" float8, "waitMs" float8, "heldMs" float8, durations jsonb, waits jsonb, "heldBySecond" real[])) as tallies`;
}
