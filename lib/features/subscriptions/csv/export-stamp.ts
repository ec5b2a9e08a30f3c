import { crc32 } from "node:zlib";
import type { Queryable } from "../../../../db/connection";
import { SUBSCRIPTION_DEFAULTS } from "../model/input";
import {
  EXPORTED_COLUMNS,
  readBoolean,
  type Cells,
  type ExportedCells,
  type ExportedColumn,
} from "./columns";
import { asIsoDate } from "./read-times";

// An export ends each row with a stamp: a checksum of the database's identity, and one of each cell as it was written.
// From it an import tells the cells that were edited in the file from those that are only out of date.

const BYTES = 4 * (EXPORTED_COLUMNS.length + 1);
const FIRST_BYTES = 60;
/** It starts with a letter, so that a spreadsheet leaves it alone. The columns past its end held their defaults. */
const STAMP = new RegExp(`^x([\\w-]{${(FIRST_BYTES * 4) / 3},${Math.ceil((BYTES * 4) / 3)}})$`);

/** Their checksum is that of an empty cell, so an export from before these columns reads as if it had them. */
const LATER_DEFAULTS: Cells = {
  format: SUBSCRIPTION_DEFAULTS.format,
  skipEmpty: String(SUBSCRIPTION_DEFAULTS.skipEmpty),
  onHoliday: SUBSCRIPTION_DEFAULTS.onHoliday,
};

export interface Stamp {
  database: number;
  /** The checksum of the name. */
  name: number;
  /** Whether this is the cell as it was exported. */
  had(column: ExportedColumn, cell: string): boolean;
}

/** A copy, restored or made from a template, counts as another database, so that an export can bring it up to date. */
export async function readDatabaseChecksum(sql: Queryable): Promise<number> {
  const query = sql<[{ mark: string }]>`select concat(signalbox.storage_mark(), current_database()) as mark`;
  const [{ mark }] = await query;
  return crc32(mark);
}

/** A spreadsheet writes `true`, dates and line breaks in its own way, and that is no edit. */
function plain(column: ExportedColumn, cell: string): string {
  if (column === "paused" || column === "skipOverlap" || column === "skipEmpty")
    return String(readBoolean(cell));
  return column === "startAt" || column === "endAt" ? asIsoDate(cell) : cell.replace(/\r\n?/g, "\n");
}

export function checksum(column: ExportedColumn, cell: string): number {
  const text = plain(column, cell);
  return text === LATER_DEFAULTS[column] ? 0 : crc32(text);
}

export function writeStamp(database: number, cells: ExportedCells): string {
  const bytes = Buffer.alloc(BYTES);
  const sums = [database, ...EXPORTED_COLUMNS.map((column) => checksum(column, cells[column]))];
  sums.forEach((sum, index) => bytes.writeUInt32BE(sum, 4 * index));
  const length = Math.max(FIRST_BYTES, 4 * (sums.findLastIndex(Boolean) + 1));
  return `x${bytes.toString("base64url", 0, length)}`;
}

/** Undefined for what is no stamp. */
export function readStamp(text: string): Stamp | undefined {
  const [, sums] = STAMP.exec(text) ?? [];
  if (!sums) return undefined;
  // Padded with zeros, the checksum of an empty cell.
  const bytes = Buffer.concat([Buffer.from(sums, "base64url")], BYTES);
  return {
    database: bytes.readUInt32BE(0),
    name: bytes.readUInt32BE(4),
    had: (column, cell) =>
      bytes.readUInt32BE(4 * (EXPORTED_COLUMNS.indexOf(column) + 1)) === checksum(column, cell),
  };
}
