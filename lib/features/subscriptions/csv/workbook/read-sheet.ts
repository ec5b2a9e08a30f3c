import type { Sheet, Workbook } from "hucre/xlsx";
import { listed } from "../../../../model/text/words";
import { columnsNamed, HEADER_WITHIN_ROWS, TableBuilder, type Table } from "../table";
import { cellFault, cellText } from "./cell-text";
import { openWorkbook } from "./open-workbook";

export interface ToRead<Column extends string> {
  bytes: Uint8Array;
  /** The first is the one that tells rows apart. */
  columns: readonly Column[];
  sheet: string | undefined;
}

/** With `sheets`, naming one of them would help. */
export type Reading<Column extends string> =
  { table: Table<Column> } | { refusal: string; sheets?: string[] };

interface Header {
  sheet: Sheet;
  /** From 0. */
  at: number;
  titles: string[];
  named: string[];
}

/** The row that names the most columns, if any names one. */
function findHeader(sheet: Sheet, columns: readonly string[]): Header[] {
  const rows = sheet.rows.slice(0, HEADER_WITHIN_ROWS).map((row, at): Header => {
    const titles = row.map((value) => String(value ?? "").trim());
    return { sheet, at, titles, named: columnsNamed(titles, columns) };
  });
  return byMostNamed(rows.filter(({ named }) => named.length > 0)).slice(0, 1);
}

function byMostNamed(headers: Header[]): Header[] {
  return headers.toSorted((a, b) => b.named.length - a.named.length);
}

/** A cell that is merged down a column stands for each of its rows, but for empty ones. */
function spreadMerges({ rows, cells, merges = [] }: Sheet): void {
  for (const { startRow, endRow, startCol } of merges) {
    const [value = null, cell] = [rows[startRow]?.[startCol], cells?.get(`${startRow},${startCol}`)];
    rows.slice(startRow + 1, value === null ? 0 : endRow + 1).forEach((row, below) => {
      if (row.every((each) => each === null)) return;
      row[startCol] = value;
      if (cell) cells?.set(`${startRow + 1 + below},${startCol}`, cell);
    });
  }
}

function toTable<Column extends string>(
  header: Header,
  columns: readonly Column[],
  workbook: Workbook,
): Table<Column> {
  const { rows, cells, merges = [], name } = header.sheet;
  const builder = new TableBuilder(header.titles, header.at + 1, columns);
  const table = Object.assign(builder.table, { sheet: name });
  if (table.problems.length > 0) return table;
  const headerEnd = merges
    .filter(({ startRow, startCol }) => startRow <= header.at && builder.found[startCol])
    .reduce((last, { endRow }) => Math.max(last, endRow), header.at);
  for (let at = headerEnd + 1; at < rows.length; at++) {
    const faultsBefore = table.problems.length;
    const record = builder.found.map((column, index) => {
      const value = rows[at]?.[index];
      const cell = cells?.get(`${at},${index}`);
      const message = column && cellFault(value, cell);
      if (message) table.problems.push({ row: at + 1, column, message });
      return cellText(value, cell, workbook);
    });
    // A row that has only notes or totals, beside the table or below it, is no subscription.
    const isRow = record.some((text, index) => text && builder.found[index]);
    if (isRow && table.problems.length === faultsBefore) builder.add(at + 1, record);
  }
  return table;
}

const quoted = (names: string[]): string =>
  listed(
    names.map((name) => `"${name}"`),
    10,
  );

/** Reads the sheet that is named, or else the one visible sheet that holds such a table. */
export async function readSheet<Column extends string>({
  bytes,
  columns,
  sheet,
}: ToRead<Column>): Promise<Reading<Column>> {
  const workbook = await openWorkbook(bytes);
  if (typeof workbook === "string") return { refusal: workbook };
  const names = workbook.sheets.map(({ name }) => name);
  if (sheet !== undefined && !names.includes(sheet))
    return { refusal: `The workbook has no sheet "${sheet}". It has ${quoted(names)}.`, sheets: names };
  workbook.sheets.forEach(spreadMerges);
  const headers = byMostNamed(workbook.sheets.flatMap((each) => findHeader(each, columns)));
  const offered = headers.filter(({ sheet: { name, hidden, veryHidden } }) =>
    sheet === undefined ? !hidden && !veryHidden : name === sheet,
  );
  const likely = offered.filter(
    ({ named, at, sheet: { rows } }) =>
      named.length > 1 &&
      named[0] === columns[0] &&
      rows.some((row, index) => index > at && row.some(Boolean)),
  );
  if (likely.length > 1) {
    const sheets = names.filter((name) => likely.some((each) => each.sheet.name === name));
    return { refusal: `The sheets ${quoted(sheets)} could each be meant. Choose one.`, sheets };
  }
  const header = likely[0] ?? offered[0];
  if (header) return { table: toTable(header, columns, workbook) };
  const others = headers.map((each) => each.sheet.name);
  if (sheet === undefined && others.length > 0)
    return {
      refusal: `Only a hidden sheet has a header row: ${quoted(others)}. Choose it to import it.`,
      sheets: others,
    };
  const where = sheet === undefined ? "workbook" : "sheet";
  return { refusal: `The ${where} has no header row. Its columns are ${columns.join(", ")}.` };
}
