import { stringify } from "csv-stringify/sync";
import { readableIn, type Table } from "./table";

/** Without it, Excel reads a file in the system's code page. */
export const BYTE_ORDER_MARK = "\ufeff";

const FORMULA_START = /^\s*[=+\-@＝＋－＠]/;
/** A number, or a dash that stands for none. A spreadsheet has nothing to run in either. */
const HARMLESS = /^(?:[+-]\d+(?:\.\d+)?|-+)$/;

function asText(cell: string): string {
  return FORMULA_START.test(cell) && !HARMLESS.test(cell) ? `'${cell}` : cell;
}

export function csvLines(records: (string | null)[][]): string {
  return stringify(records, {
    record_delimiter: "windows",
    // A spreadsheet set to another separator must not find the start of a formula inside a cell.
    quoted_match: /[;\t|\r\n]/,
    // Readers skip a blank line.
    quoted_empty: records[0]?.length === 1 || undefined,
  });
}

export async function* writeCsv({ columns, batches, timezone }: Table): AsyncGenerator<string> {
  const readable = readableIn(timezone);
  yield BYTE_ORDER_MARK + csvLines([columns.map(({ name }) => asText(name))]);
  for await (const batch of batches) {
    yield csvLines(
      batch.map((row) =>
        row.map((cell, at) => {
          const kind = columns[at]?.kind;
          return cell === null || kind === "number" ? cell : asText(readable(cell, kind));
        }),
      ),
    );
  }
}
