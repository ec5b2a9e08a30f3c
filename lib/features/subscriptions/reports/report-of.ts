import { messageOf } from "../../../model/errors";
import { asRows, isRows, type Cell, type Format, type Rows } from "../../../model/rows";
import { WRITERS } from "./formats";
import { withExactNumbers } from "./formats/json";
import { badReport, isNothing, jsonBytes, toReport, type Report } from "./report";

export interface ReportSettings {
  /** The subscription's. */
  name: string;
  format: Format;
  timezone: string;
  skipEmpty: boolean;
  /** Whether the task has `report: true`, so that an array is rows. */
  isReport: boolean;
}

/** Why there is nothing to send. It is the cause of the skipped delivery. */
export interface Skipped {
  skipped: "nothing-returned" | "no-rows";
}

async function fileOf(body: unknown, { name, format }: ReportSettings): Promise<Report> {
  const { contentType } = WRITERS[format];
  return { ...(await toReport({ filename: `${name}.${format}`, contentType, body }, name)), format };
}

async function* filledBatches({ batches }: Rows): AsyncGenerator<Cell[][]> {
  for await (const batch of batches) if (batch.length > 0) yield batch;
}

async function writeRows(rows: Rows, settings: ReportSettings): Promise<Report | Skipped> {
  const { name: title, format, timezone, skipEmpty } = settings;
  const rest = filledBatches(rows);
  const first = await rest.next();
  if (first.done && skipEmpty) return { skipped: "no-rows" };
  const sample = first.done ? [] : first.value;
  async function* batches(): AsyncGenerator<Cell[][]> {
    if (!first.done) yield sample;
    yield* rest;
  }
  async function* body(): AsyncGenerator<string | Uint8Array> {
    try {
      const write = await WRITERS[format].load();
      yield* write({ title, timezone, columns: rows.columns, sample, batches: batches() });
    } finally {
      await rest.return(undefined);
    }
  }
  return fileOf(body(), settings);
}

function rowsOfList(list: unknown[]): Rows {
  try {
    return asRows(list);
  } catch (error) {
    throw badReport(messageOf(error));
  }
}

/** What a subscription sends for its task's result. Any cursor is closed once the report's body has been read, or left. */
export async function reportOf(result: unknown, settings: ReportSettings): Promise<Report | Skipped> {
  const { name, format, skipEmpty, isReport } = settings;
  if (isRows(result)) return writeRows(result, settings);
  if (isNothing(result)) {
    if (skipEmpty) return { skipped: "nothing-returned" };
    return toReport({ filename: `${name}.txt`, body: "There is nothing to report.\n" }, name);
  }
  if (!isReport || !Array.isArray(result)) return toReport(result, name);
  if (format === "json" && result.length > 0) return fileOf(jsonBytes(result, withExactNumbers), settings);
  return writeRows(rowsOfList(result), settings);
}
