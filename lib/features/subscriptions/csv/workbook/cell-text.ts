import type { Cell, CellValue, Workbook } from "hucre/xlsx";

const DAY_MS = 86_400_000;
const DAY_ZERO = { "1900": Date.UTC(1899, 11, 31), "1904": Date.UTC(1904, 0, 1) };
/** A cell's format tells only that it is a date or a time. Up to this many days from day zero, it is a span. */
const LONGEST_SPAN_MS = 59 * DAY_MS;
const KEPT_DIGITS = 15;

/** `2030-01-31`, `2030-01-31T08:30:00`, or for a span `0:15:00`. */
function timeText(time: Date, { dateSystem = "1900" }: Workbook): string {
  if (Number.isNaN(time.getTime())) return "########";
  const ms = Math.round(time.getTime() / 1000) * 1000;
  const [date = "", clock = ""] = new Date(ms).toISOString().slice(0, -5).split("T");
  const spanMs = ms - DAY_ZERO[dateSystem];
  if (spanMs >= 0 && spanMs <= LONGEST_SPAN_MS) return Math.floor(spanMs / 3_600_000) + clock.slice(2);
  return clock === "00:00:00" ? date : `${date}T${clock}`;
}

/** A cell as it would be typed. Of a formula that is its last value, and of a link its text. */
export function cellText(value: CellValue | undefined, cell: Cell | undefined, workbook: Workbook): string {
  if (value instanceof Date) return timeText(value, workbook);
  if (typeof value !== "number") return String(value ?? "");
  const text = String(Number(value.toPrecision(KEPT_DIGITS)));
  const format = cell?.style?.numFmt ?? "";
  // The format 00000 is how a sheet keeps the zeros of a customer's number.
  return /^0+$/.test(format) && /^\d+$/.test(text) ? text.padStart(format.length, "0") : text;
}

/** Why a cell's value is not the one that was meant, if it is not. */
export function cellFault(value: CellValue | undefined, cell: Cell | undefined): string | undefined {
  if (cell?.type === "error") return `holds the error ${String(value).slice(0, 20)}`;
  if (cell?.formula !== undefined && value === null)
    return "is a formula that has no value yet. Open the file in a spreadsheet, and save it";
  if (typeof value === "number" && Math.abs(value) >= 10 ** KEPT_DIGITS)
    return `is a number of more than ${KEPT_DIGITS} digits, which a spreadsheet rounds. Format the cell as text, and type it again`;
  return undefined;
}
