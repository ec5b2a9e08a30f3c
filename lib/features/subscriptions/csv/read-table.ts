import { pipeline } from "node:stream/promises";
import { setImmediate } from "node:timers/promises";
import { CsvError, parse, type Options } from "csv-parse";
import { parse as parseSync } from "csv-parse/sync";
import { distance } from "fastest-levenshtein";
import { SignalboxError } from "../../../model/errors";
import type { ImportProblem } from "../model/import";
import { unguardCell } from "./cell-guard";
import { decodeText, EncodingError } from "./decode-text";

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
}

/** An .xlsx or .ods file is a zip archive, and an .xls file a compound document. */
const WORKBOOK = /^(504b0304|d0cf11e0)/;
const DELIMITERS = [",", ";", "\t", "|"];
const HEADER_WITHIN_LINES = 100;
const SLICE_BYTES = 256 * 1024;
const PARSING: Options = {
  record_delimiter: ["\r\n", "\n", "\r"],
  relax_column_count: true,
  // JSON typed into a cell by hand has quotes in the middle.
  relax_quotes: true,
  trim: true,
};

/** "Time Zone", "time_zone" and "timezone" are one column. */
function headerKey(title: string): string {
  return title.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
}

interface Header {
  /** Lines above it: a title, or Excel's `sep=;`. */
  above: number;
  offset: number;
  delimiter: string;
  titles: string[];
}

/**
 * The header is the line that, split at some delimiter, names the most known columns. The parser's `delimiter_auto`
 * cannot do this: it throws on an accent or a quoted cell, and takes the spaces of a cron expression for the delimiter.
 */
function findHeader(text: string, columns: readonly string[]): Header {
  const keys = new Set(columns.map(headerKey));
  const lines = text.slice(0, SLICE_BYTES).matchAll(/([^\r\n]*)(?:\r\n|\n|\r|$)/g);
  let best: (Header & { score: number }) | undefined;
  for (const [above, { 1: line = "", index: offset }] of [...lines].slice(0, HEADER_WITHIN_LINES).entries()) {
    for (const delimiter of DELIMITERS) {
      const [titles = []] = parseSync(line, { ...PARSING, delimiter, skip_records_with_error: true });
      const score = new Set(titles.map(headerKey).filter((key) => keys.has(key))).size;
      if (score > (best?.score ?? 0)) best = { above, offset, delimiter, titles, score };
    }
  }
  if (best) return best;
  const fault = text.trim() ? "has no header row" : "is empty";
  throw new SignalboxError("invalid", `The file ${fault}. Its columns are ${columns.join(", ")}.`);
}

function readHeader<Column extends string>(
  { titles, above }: Header,
  columns: readonly Column[],
  table: Table<Column>,
): (Column | undefined)[] {
  const found = titles.map((title) => columns.find((column) => headerKey(column) === headerKey(title)));
  titles.forEach((title, index) => {
    const refuse = (message: string): number =>
      table.problems.push({ row: above + 1, column: title, message });
    const key = headerKey(title).slice(0, 100);
    const column = found[index];
    // To ignore a misspelt column would be to drop its values silently.
    const meant = columns.find(
      (each) => !found.includes(each) && distance(key, headerKey(each)) <= each.length / 4,
    );
    if (column && found.indexOf(column) < index) refuse("appears twice");
    else if (!column && meant) refuse(`is not a known column. Did you mean "${meant}"?`);
    else if (!column && title) table.ignoredColumns.push(title);
  });
  return found;
}

/** In slices, so that the console answers other requests while a large file is read. */
async function* slicesOf(text: string): AsyncGenerator<Buffer> {
  const bytes = Buffer.from(text);
  for (let start = 0; start < bytes.length; start += SLICE_BYTES) {
    yield await setImmediate(bytes.subarray(start, start + SLICE_BYTES));
  }
}

function textOf(bytes: Buffer, encoding: string | undefined): string {
  if (WORKBOOK.test(bytes.toString("hex", 0, 4)))
    throw new SignalboxError("invalid", "This is a workbook. Save it as CSV, and import that.");
  const text = decodeText(bytes, encoding);
  if (text.includes("\0")) {
    const line = text.slice(0, text.indexOf("\0")).split("\n").length;
    throw new EncodingError(`Line ${line} has a zero byte, as UTF-16 does when it is read as anything else.`);
  }
  // DOS programs end a file with Ctrl-Z.
  return text.endsWith("\x1a") ? text.slice(0, -1) : text;
}

/** Reads CSV as people save it, into rows of the known `columns`. */
export async function readTable<Column extends string>(
  bytes: Buffer,
  columns: readonly Column[],
  encoding?: string,
): Promise<Table<Column>> {
  const text = textOf(bytes, encoding);
  const header = findHeader(text, columns);
  const table: Table<Column> = { rows: [], ignoredColumns: [], problems: [] };
  const found = readHeader(header, columns, table);
  if (table.problems.length > 0) return table;
  const width = header.titles.findLastIndex(Boolean) + 1;
  // Files joined end to end have their header more than once.
  const keys = header.titles.map(headerKey);
  const isHeader = (record: string[]): boolean =>
    keys.every((key, index) => key === headerKey(record[index] ?? ""));

  let row = header.above;
  // Rows are taken as they are parsed, since a stream that fails drops those that it still holds.
  function take(raw: string[]): null {
    row++;
    const record = raw.map(unguardCell);
    if (record.slice(width).some(Boolean)) {
      const message = `has more cells than the header's ${width}. Put quotes around a cell that holds the separator`;
      table.problems.push({ row, column: null, message });
    } else if (record.some(Boolean) && !isHeader(record)) {
      const cells: TableRow<Column>["cells"] = {};
      found.forEach((column, index) => column && (cells[column] = record[index] ?? ""));
      table.rows.push({ row, cells });
    }
    return null;
  }
  try {
    const parser = parse({ ...PARSING, delimiter: header.delimiter, on_record: take });
    await pipeline(slicesOf(text.slice(header.offset)), parser.resume());
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    // The parser's own message would quote the cell, which may be a secret.
    const message = "has a quote that is not closed, or text after a closing quote";
    table.problems.push({ row: row + 1, column: null, message });
  }
  return table;
}
