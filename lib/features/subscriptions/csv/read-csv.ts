import { CsvError, parse, type Options } from "csv-parse";
import { parse as parseSync } from "csv-parse/sync";
import { pipeline } from "node:stream/promises";
import { setImmediate } from "node:timers/promises";
import { SignalboxError } from "../../../model/errors";
import { unguardCell } from "./cell-guard";
import { decodeText, EncodingError } from "./decode-text";
import { columnsNamed, HEADER_WITHIN_ROWS, TableBuilder, type Table } from "./table";

const DELIMITERS = [",", ";", "\t", "|"];
const SLICE_BYTES = 256 * 1024;
const PARSING: Options = {
  record_delimiter: ["\r\n", "\n", "\r"],
  relax_column_count: true,
  // JSON typed into a cell by hand has quotes in the middle.
  relax_quotes: true,
  trim: true,
};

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
  const lines = text.slice(0, SLICE_BYTES).matchAll(/([^\r\n]*)(?:\r\n|\n|\r|$)/g);
  let best: (Header & { score: number }) | undefined;
  for (const [above, { 1: line = "", index: offset }] of [...lines].slice(0, HEADER_WITHIN_ROWS).entries()) {
    for (const delimiter of DELIMITERS) {
      const [titles = []] = parseSync(line, { ...PARSING, delimiter, skip_records_with_error: true });
      const score = columnsNamed(titles, columns).length;
      if (score > (best?.score ?? 0)) best = { above, offset, delimiter, titles, score };
    }
  }
  if (best) return best;
  const fault = text.trim() ? "has no header row" : "is empty";
  throw new SignalboxError("invalid", `The file ${fault}. Its columns are ${columns.join(", ")}.`);
}

/** In slices, so that the console answers other requests while a large file is read. */
async function* slicesOf(text: string): AsyncGenerator<Buffer> {
  const bytes = Buffer.from(text);
  for (let start = 0; start < bytes.length; start += SLICE_BYTES) {
    yield await setImmediate(bytes.subarray(start, start + SLICE_BYTES));
  }
}

function textOf(bytes: Buffer, encoding: string | undefined): string {
  const text = decodeText(bytes, encoding);
  if (text.includes("\0")) {
    const line = text.slice(0, text.indexOf("\0")).split("\n").length;
    throw new EncodingError(`Line ${line} has a zero byte, as UTF-16 does when it is read as anything else.`);
  }
  // DOS programs end a file with Ctrl-Z.
  return text.endsWith("\x1a") ? text.slice(0, -1) : text;
}

/** Reads CSV as people save it, into rows of the known `columns`. */
export async function readCsv<Column extends string>(
  bytes: Buffer,
  columns: readonly Column[],
  encoding?: string,
): Promise<Table<Column>> {
  const text = textOf(bytes, encoding);
  const header = findHeader(text, columns);
  const builder = new TableBuilder(header.titles, header.above + 1, columns);
  const { table } = builder;
  if (table.problems.length > 0) return table;
  const width = header.titles.findLastIndex(Boolean) + 1;

  let row = header.above;
  // Rows are taken as they are parsed, since a stream that fails drops those that it still holds.
  function take(record: string[]): null {
    row++;
    if (record.slice(width).some(unguardCell)) {
      const message = `has more cells than the header's ${width}. Put quotes around a cell that holds the separator`;
      table.problems.push({ row, column: null, message });
    } else builder.add(row, record);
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
