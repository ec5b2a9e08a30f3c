import { deliveryError } from "../../../destinations/delivery-error";
import type { JobContext } from "../../../model/jobs/task";
import { listed } from "../../../model/text/words";
import { readRedactor } from "../../../server/redaction/read-redactor";
import { BAD_ROW, SAME_FOR_ALL, type RowValues } from "../model/for-each";
import type { Report } from "../reports/report";
import { isObject } from "./fit-params";
import { rowError } from "./name-row";

/** Returns what tells whether any of these fields has been read since. */
function watch(payload: Record<string, unknown>, names: readonly string[]): () => boolean {
  let read = false;
  for (const name of names.filter((each) => Object.hasOwn(payload, each))) {
    let value = payload[name];
    Object.defineProperty(payload, name, {
      get: () => ((read = true), value),
      set: (given: unknown) => void (value = given),
    });
  }
  return () => read;
}

async function rowFault(id: string, fault: string, cause: string, { sql }: JobContext): Promise<Error> {
  const [row] = await sql<{ number: number; values: RowValues }[]>`
    select row_number as number, row_values as "values" from signalbox.delivery where id = ${id}::bigint`;
  return deliveryError(row ? rowError(row, fault, await readRedactor(sql)) : fault, {
    cause,
    permanent: true,
  });
}

/** Runs a row's task. Params that its schema refuses make it a bad row. */
export async function renderRow(id: string, ctx: JobContext, render: () => unknown): Promise<unknown> {
  try {
    return await render();
  } catch (error) {
    const refused = error instanceof Error && error.name === "InvalidPayloadError";
    throw refused ? await rowFault(id, error.message, BAD_ROW, ctx) : error;
  }
}

/**
 * Watches a row's params while its task runs, and returns what throws if the report was made without them. Only the run
 * can show that of a task with no schema, or of one that a deploy has changed since the rows were listed.
 */
export function watchParams(
  id: string,
  names: readonly string[],
  payload: unknown,
  ctx: JobContext,
): (report: Report) => Promise<void> {
  const wasRead = isObject(payload) ? watch(payload, names) : () => false;
  return async ({ body }) => {
    if (wasRead()) return;
    // Leaving the loop closes a stream.
    if (!Buffer.isBuffer(body)) for await (const piece of body) if (piece) break;
    const fault = `its report was made without ${listed(names)}, so everyone would get the same data. ${SAME_FOR_ALL}`;
    throw await rowFault(id, fault, "columns-unused", ctx);
  };
}
