import { deliveryError } from "../../../destinations/delivery-error";
import { messageOf } from "../../../model/errors";
import { asRows, isRows, type Cell, type Column, type Rows } from "../../../model/rows";
import { formatCount } from "../../../model/text/words";
import { MOST_LIST_BYTES, MOST_ROWS } from "../model/for-each";
import { isTo } from "./fit-params";

/** What the report of a `forEach` has given. */
export interface List {
  columns: Column[];
  rows: Cell[][];
}

export function badList(message: string, cause = "bad-list"): Error {
  return deliveryError(message, { cause, permanent: true });
}

export const LIST_BYTES_LIMIT = `${MOST_LIST_BYTES / 2 ** 20} MiB`;

export function listTooLong(limit = `${formatCount(MOST_ROWS)} rows`): Error {
  const message = `The list is longer than the limit of ${limit}, so nothing was sent. Divide it among subscriptions`;
  return badList(message, "list-too-long");
}

function toRows(result: unknown): Rows {
  if (isRows(result)) return result;
  const list = result ?? [];
  if (!Array.isArray(list)) throw badList("The task of forEach must return an array of rows");
  try {
    return asRows(list);
  } catch (error) {
    throw badList(messageOf(error));
  }
}

/** Reads a task's result whole, or throws why it is no list. */
export async function readList(result: unknown): Promise<List> {
  const { columns, batches } = toRows(result);
  const rows: Cell[][] = [];
  let bytes = 0;
  for await (const batch of batches) {
    for (const row of batch) {
      if (rows.push(row) > MOST_ROWS) throw listTooLong();
      for (const cell of row) bytes += Buffer.byteLength(cell ?? "");
      if (bytes > MOST_LIST_BYTES) throw listTooLong(LIST_BYTES_LIMIT);
    }
  }
  const names = columns.map((column) => (isTo(column) ? "to" : column.name));
  const twice = names.find((name, at) => names.indexOf(name) !== at);
  if (twice !== undefined) throw badList(`The list has two columns named "${twice}". Rename one`);
  return { columns, rows };
}
