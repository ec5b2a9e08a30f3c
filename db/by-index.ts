import type postgres from "postgres";
import type { Queryable } from "./connection";

/**
 * Runs a statement by a plan that holds whatever the statistics say, and that is made once for each connection.
 *
 * The job table swings between empty and millions of rows faster than it is analyzed, and for an empty table reading
 * all of it is the best plan. So the planner is left only indexes, by settings that travel in the same round trip and
 * end with the statement.
 *
 * Join a batch to a table by `t.id between b.id and b.id`. With `=` the planner may still walk the table's whole index,
 * and the batch once for each row. For the first of two columns write `t.id = any (array[b.id])`, since a range there
 * would have the scan run on past the second's end.
 */
export async function byIndex<Rows extends readonly postgres.MaybeRow[]>(
  sql: Queryable,
  statement: postgres.PendingQuery<Rows>,
): Promise<postgres.RowList<Rows>> {
  return (await allByIndex(sql, [statement]))[0];
}

type Batch = readonly Promise<unknown>[];
type Results<Statements> = { [At in keyof Statements]: Awaited<Statements[At]> };

/** The same for several statements, in one round trip and one transaction. Each sees what the one before it did. */
export async function allByIndex<const Statements extends Batch>(
  sql: Queryable,
  statements: Statements,
): Promise<Results<Statements>> {
  // Null puts a setting back.
  const set = (scans: string | null, plans: string | null): postgres.PendingQuery<postgres.Row[]> => sql`
    select set_config('enable_seqscan', scans, true), set_config('enable_bitmapscan', scans, true),
      set_config('enable_sort', scans, true), set_config('jit', scans, true), set_config('plan_cache_mode', plans, true)
    from (select ${scans}::text, ${plans}::text) as settings (scans, plans)`;
  const reset = "savepoint" in sql ? [set(null, null)] : [];
  // The driver takes a `raw` query too, though its types do not say so.
  const results = await sql.batch([
    set("off", "force_generic_plan"),
    ...(statements as unknown as postgres.PendingQuery<postgres.Row[]>[]),
    ...reset,
  ]);
  return results.slice(1) as Results<Statements>;
}
