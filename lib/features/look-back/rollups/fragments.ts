import type { Fragment } from "postgres";
import type { Queryable } from "../../../../db/connection";
import type { Tally } from "../../../model/tally";

/** A `Tally` as JSON, from a row that has its columns. */
export function tallyOf(sql: Queryable, row: string): Fragment {
  const r = sql(row);
  return sql`jsonb_build_object(
    'completed', ${r}.completed, 'failed', ${r}.failed, 'killed', ${r}.killed, 'busyMs', ${r}.busy_ms,
    'waitMs', ${r}.wait_ms, 'heldMs', ${r}.held_ms, 'durations', ${r}.durations, 'waits', ${r}.waits,
    'spent', ${r}.spent)`;
}

export function tallyColumns(sql: Queryable): Fragment {
  return sql`completed, failed, killed, busy_ms, wait_ms, held_ms, durations, waits, spent`;
}

/** Tallies with their keys as a table, whose `at` is in milliseconds. */
export function tallyRows(sql: Queryable, rows: readonly Tally[]): Fragment {
  return sql`(
    select *, "busyMs" as busy_ms, "waitMs" as wait_ms, "heldMs" as held_ms, coalesce(parts, '{}') as spent
    from json_to_recordset(${JSON.stringify(rows.map(({ spent, ...row }) => ({ ...row, parts: spent })))}::text::json) as t (
      seconds int, at float8, queue text, task text, rule text, completed int8, failed int8, killed int8,
      "busyMs" float8, "waitMs" float8, "heldMs" float8, durations jsonb, waits jsonb, parts jsonb,
      "heldBySecond" real[], "byStep" jsonb, release text, "lastAt" float8)) as tallies`;
}

/** A row names this many parts of its time. The smaller ones go to their letters. */
export const MOST_PARTS = 24;

/** The assignments that add the tally `excluded` to the row `r`. */
export function addExcluded(sql: Queryable): Fragment {
  const merged = (column: string): Fragment => sql`(
    select r.${sql(column)} || coalesce(jsonb_object_agg(key, value::int8 + coalesce((r.${sql(column)} -> key)::int8, 0)), '{}')
    from jsonb_each(excluded.${sql(column)}))`;
  const spent = sql`(
    select coalesce(jsonb_object_agg(key, micros), '{}') from (
      select case when nth <= ${MOST_PARTS}::int then key else left(key, 1) end as key, sum(micros) as micros from (
        select key, value::int8 as micros, row_number() over (order by value desc) as nth from jsonb_each(${merged("spent")})) ranked
      group by 1) kept)`;
  return sql`
    completed = r.completed + excluded.completed, failed = r.failed + excluded.failed,
    killed = r.killed + excluded.killed, busy_ms = r.busy_ms + excluded.busy_ms,
    wait_ms = r.wait_ms + excluded.wait_ms, held_ms = r.held_ms + excluded.held_ms,
    durations = ${merged("durations")}, waits = ${merged("waits")},
    spent = case when excluded.spent = '{}' then r.spent else ${spent} end`;
}
