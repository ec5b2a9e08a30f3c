import { stringify } from "csv-stringify/sync";
import { guardCell } from "./cell-guard";
import { EXPORTED_COLUMNS, type ExportedCells } from "./columns";
import { writeStamp } from "./export-stamp";

/** Without the byte order mark, Excel reads the file in the system's code page. */
export const CSV_HEADER = `\ufeff${EXPORTED_COLUMNS.join(",")},exportStamp\r\n`;

export function toCsvRows(rows: readonly ExportedCells[], database: number): string {
  const records = rows.map((cells) => [
    ...EXPORTED_COLUMNS.map((column) => guardCell(cells[column])),
    writeStamp(database, cells),
  ]);
  // A spreadsheet set to another separator must not find the start of a formula inside a cell.
  return stringify(records, { record_delimiter: "windows", quoted_match: /[;\t|\r\n]/ });
}
