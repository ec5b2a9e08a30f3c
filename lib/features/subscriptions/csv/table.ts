import { distance } from "fastest-levenshtein";
import type { ImportProblem } from "../model/import";
import { unguardCell } from "./cell-guard";

export interface TableRow<Column extends string> {
  /** As a spreadsheet numbers it. */
  row: number;
  /** A column that the file lacks is absent, and an empty cell is "". */
  cells: Partial<Record<Column, string>>;
}

export interface Table<Column extends string> {
  rows: TableRow<Column>[];
  ignoredColumns: string[];
  problems: ImportProblem[];
  /** Of a workbook, the sheet that was read. */
  sheet?: string;
}

/** A title and notes may stand above the header. */
export const HEADER_WITHIN_ROWS = 100;

/** "Time Zone", "time_zone" and "timezone" are one column. */
function headerKey(title: string): string {
  return title.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
}

/** Those of `columns` that these titles name. */
export function columnsNamed<Column extends string>(
  titles: readonly string[],
  columns: readonly Column[],
): Column[] {
  const keys = new Set(titles.map(headerKey));
  return columns.filter((column) => keys.has(headerKey(column)));
}

/** Makes a table from a header and the records below it. */
export class TableBuilder<Column extends string> {
  readonly table: Table<Column> = { rows: [], ignoredColumns: [], problems: [] };
  /** For each title, the column that it names. */
  readonly found: (Column | undefined)[];
  private readonly keys: string[];

  constructor(titles: readonly string[], row: number, columns: readonly Column[]) {
    const keys = (this.keys = titles.map(headerKey));
    const found = (this.found = keys.map((key) => columns.find((column) => headerKey(column) === key)));
    const missing = columns.filter((each) => !found.includes(each));
    titles.forEach((title, index) => {
      const refuse = (message: string): number => this.table.problems.push({ row, column: title, message });
      const key = headerKey(title).slice(0, 100);
      const column = found[index];
      // To ignore a misspelt column would be to drop its values silently.
      const meant = missing.find((each) => distance(key, headerKey(each)) <= each.length / 4);
      if (column && found.indexOf(column) < index) refuse("appears twice");
      else if (!column && meant) refuse(`is not a known column. Did you mean "${meant}"?`);
      else if (!column && title) this.table.ignoredColumns.push(title);
    });
  }

  add(row: number, raw: readonly string[]): void {
    const record = raw.map(unguardCell);
    // Files joined end to end have their header more than once.
    const isHeader = this.keys.every((key, index) => key === headerKey(record[index] ?? ""));
    if (isHeader || !record.some(Boolean)) return;
    const cells: TableRow<Column>["cells"] = {};
    this.found.forEach((column, index) => column && (cells[column] = record[index] ?? ""));
    this.table.rows.push({ row, cells });
  }
}
