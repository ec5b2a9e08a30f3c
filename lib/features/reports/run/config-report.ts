import type { JobContext } from "../../../model/jobs/task";
import type { Rows } from "../../../model/rows";
import { isRecord } from "../model/relative";
import { byValue } from "./bind";
import { openRows } from "./cursor";
import { dueOf } from "./due-params";
import { holdTransaction } from "./hold-transaction";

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
  const { tx, rollBack } = await holdTransaction(ctx.sql);
  const names = paramNames ?? (isRecord(params) ? Object.keys(params) : []);
  const query = { sql, names, bindings: byValue(params) };
  const rows = await openRows({ tx, close: rollBack }, query, dueOf(ctx).timezone);
  return ctx.delivery ? rows : toObjects(rows);
}
