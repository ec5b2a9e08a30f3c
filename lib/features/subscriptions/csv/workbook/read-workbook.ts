import { SignalboxError } from "../../../../model/errors";
import { inThread } from "../../../../runtime/in-thread";
import type { Table } from "../table";
import type { Reading, ToRead } from "./read-sheet";

const LIMITS = { heapMb: 1024, withinMs: 120_000 };
const TOO_LARGE =
  "The workbook is too large to read. Copy the subscriptions to a new one, or save their sheet as CSV.";

/** The workbook has several sheets that could be meant, or lacks the one that was named. */
export class SheetError extends SignalboxError {
  constructor(
    message: string,
    readonly sheets: string[],
  ) {
    super("invalid", message);
  }
}

/** Parsing takes seconds without a pause, and memory that a file's size does not foretell. So it has a thread. */
export async function readWorkbook<Column extends string>(
  bytes: Uint8Array,
  columns: readonly Column[],
  sheet: string | undefined,
): Promise<Table<Column>> {
  const toRead: ToRead<Column> = { bytes, columns, sheet };
  const read = await inThread<Reading<Column>>("read-sheet.js", toRead, LIMITS);
  if (!read) throw new SignalboxError("invalid", TOO_LARGE);
  if ("table" in read) return read.table;
  throw read.sheets ? new SheetError(read.refusal, read.sheets) : new SignalboxError("invalid", read.refusal);
}
