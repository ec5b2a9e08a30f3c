import { readCsv } from "./read-csv";
import type { Table } from "./table";
import { readWorkbook } from "./workbook/read-workbook";

/** An .xlsx or .ods file is a zip archive, and an .xls file or an encrypted one a compound document. */
const WORKBOOK = /^(504b0304|d0cf11e0)/;

/** Reads a CSV or .xlsx file into rows of the known `columns`. `encoding` is for the first, and `sheet` for the second. */
export function readTable<Column extends string>(
  bytes: Buffer,
  columns: readonly Column[],
  encoding?: string,
  sheet?: string,
): Promise<Table<Column>> {
  const isWorkbook = WORKBOOK.test(bytes.toString("hex", 0, 4));
  return isWorkbook ? readWorkbook(bytes, columns, sheet) : readCsv(bytes, columns, encoding);
}
