import { deliveryError } from "../../../../destinations/delivery-error";
import type { Cell, ColumnKind } from "../../../../model/rows";
import { digitsOf, keepsAmount, KEPT_DIGITS, readableIn, type Table } from "./table";
import { SheetTooLarge, writeWorkbook, type SheetCell } from "./workbook";

const DATE = /^\d{4}-\d\d-\d\d( \d\d:\d\d:\d\d(\.\d+)?)?$/;
/** Excel has no date before 1900, and other spreadsheets count its first two months differently. */
const FIRST_DATE = "1900-03-01";
const SMALLEST = 1e-307;
/** Excel's own format shows a longer number with an exponent. */
const GENERAL_DIGITS = 11;
const MOST_FIXED_DECIMALS = 8;

/** A number that Excel would change stays text, as a long id does. */
function numberCell(text: string): SheetCell {
  const digits = digitsOf(text);
  const value = Number(text);
  if (!digits || !Number.isFinite(value) || !keepsAmount(digits)) return { value: text };
  const { whole, decimals, exponent } = digits;
  if (Math.abs(value) < SMALLEST && /[1-9]/.test(whole + decimals)) return { value: text };
  if (exponent) return { value };
  const shown = Math.min(decimals.length, KEPT_DIGITS - whole.length);
  if (shown === 0) return { value, numFmt: whole.length > GENERAL_DIGITS ? "0" : undefined };
  return { value, numFmt: shown > MOST_FIXED_DECIMALS ? undefined : `0.${"0".repeat(shown)}` };
}

function dateCell(text: string, kind: ColumnKind): SheetCell {
  if (!DATE.test(text) || text < FIRST_DATE) return { value: text };
  return kind === "date"
    ? { value: new Date(text), numFmt: "yyyy-mm-dd" }
    : { value: new Date(`${text.replace(" ", "T")}Z`), numFmt: "yyyy-mm-dd hh:mm:ss" };
}

export async function* writeXlsx(table: Table): AsyncGenerator<Uint8Array> {
  const { title, columns, timezone } = table;
  const readable = readableIn(timezone);
  function toCell(cell: Cell, at: number): SheetCell {
    const kind = columns[at]?.kind;
    if (cell === null) return { value: null };
    if (kind === "number") return numberCell(cell);
    if (kind === "boolean") return { value: cell === "true" };
    const isTime = kind === "date" || kind === "timestamp" || kind === "instant";
    return isTime ? dateCell(readable(cell, kind), kind) : { value: cell };
  }
  const toCells = (rows: readonly Cell[][]): SheetCell[][] => rows.map((row) => row.map(toCell));
  async function* batches(): AsyncGenerator<SheetCell[][]> {
    for await (const batch of table.batches) yield toCells(batch);
  }
  try {
    const titles = columns.map(({ name }) => name);
    yield* writeWorkbook({ name: title, titles, sample: toCells(table.sample), batches: batches() });
  } catch (error) {
    if (!(error instanceof SheetTooLarge)) throw error;
    const message = `The report ${error.message}. Narrow it, or choose the format csv`;
    throw deliveryError(message, { cause: "report-too-large", permanent: true });
  }
}
