import type { Fragment } from "postgres";
import type { Queryable } from "../../../db/connection";

/**
 * An expression: the `jsonb` of the row that has this id. It is for a statement that finds its own rows by `= any (ids)`.
 * In a join, a plan that was made for an empty table would walk all of a partial index.
 */
export function rowWithId(sql: Queryable, rows: readonly { id: string }[], id: Fragment): Fragment {
  const byId = JSON.stringify(Object.fromEntries(rows.map((row) => [row.id, row])));
  return sql`((select ${byId}::text::jsonb) -> ${id}::text)`;
}
