import { isPglite } from "../../../../db/is-pglite";
import { isRecord } from "../../../model/is-record";
import type { JobContext } from "../../../model/jobs/task";
import { rowsOf, type Cell, type Rows } from "../../../model/rows";
import { byValue } from "./bind";
import { openRows } from "./cursor";
import { dueOf } from "./due-params";
import { holdTransaction } from "./hold-transaction";

let onPglite: boolean | undefined;

/** PGlite has one transaction at a time, so the file could not be stored while the cursor is open. */
async function readWhole({ columns, batches }: Rows): Promise<Rows> {
  const all: Cell[][][] = [];
  for await (const rows of batches) all.push(rows);
  return rowsOf(columns, all);
}

async function toObjects({ columns, batches }: Rows): Promise<object[]> {
  const objects: object[] = [];
  for await (const rows of batches)
    for (const row of rows) objects.push(Object.fromEntries(columns.map(({ name }, at) => [name, row[at]])));
  return objects;
}

/** It is the application's own SQL, and runs on `ctx.sql`. Outside a delivery its rows are the job's result. */
export async function runConfigReport(
  { sql, paramNames }: { sql: string; paramNames: string[] | undefined },
  params: unknown,
  ctx: JobContext,
): Promise<Rows | object[]> {
  onPglite ??= await isPglite(ctx.sql);
  const { tx, rollBack } = await holdTransaction(ctx.sql);
  const names = paramNames ?? (isRecord(params) ? Object.keys(params) : []);
  const query = { sql, names, bindings: byValue(params) };
  const rows = await openRows({ tx, close: rollBack }, query, dueOf(ctx).timezone);
  if (!ctx.delivery) return toObjects(rows);
  return onPglite ? readWhole(rows) : rows;
}
