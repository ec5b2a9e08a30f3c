import { once } from "node:events";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { packageRoot } from "../../../../../db/package-root";
import { SignalboxError } from "../../../../model/errors";
import type { Table } from "../table";
import type { Reading, ToRead } from "./read-sheet";

const HEAP_MB = 1024;
const WITHIN_MS = 120_000;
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

/** Parsing takes seconds without a pause, and memory that a file's size does not foretell. So it has a thread, with limits. */
async function readInThread<Column extends string>(workerData: ToRead<Column>): Promise<Reading<Column>> {
  const thread = new Worker(join(packageRoot(), "dist", "read-sheet.js"), {
    workerData,
    execArgv: [],
    resourceLimits: { maxOldGenerationSizeMb: HEAP_MB },
  });
  const signal = AbortSignal.timeout(WITHIN_MS);
  try {
    const [reading] = await once(thread, "message", { signal });
    return reading;
  } catch (error) {
    const isLimit = signal.aborted || Object(error).code === "ERR_WORKER_OUT_OF_MEMORY";
    throw isLimit ? new SignalboxError("invalid", TOO_LARGE) : error;
  } finally {
    await thread.terminate();
  }
}

let previous: Promise<unknown> = Promise.resolve();

/** A process reads one workbook at a time, so that those limits hold for all of them. */
export async function readWorkbook<Column extends string>(
  bytes: Uint8Array,
  columns: readonly Column[],
  sheet: string | undefined,
): Promise<Table<Column>> {
  const reading = previous.then(() => readInThread({ bytes, columns, sheet }));
  previous = reading.then(
    () => {},
    () => {},
  );
  const read = await reading;
  if ("table" in read) return read.table;
  throw read.sheets ? new SheetError(read.refusal, read.sheets) : new SignalboxError("invalid", read.refusal);
}
