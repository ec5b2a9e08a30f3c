import type { Cell } from "../../../../model/rows";
import { readableIn, type Table } from "./table";

/** Gmail hides what a message has past about 100 kB, so a larger table is attached. */
export const INLINE_BYTES = 90_000;

export function isInline(format: string | null | undefined, bytes: number): boolean {
  return format === "html" && bytes <= INLINE_BYTES;
}

const MARKUP: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };
/** U+2400 and those after it are pictures of the control characters, which HTML cannot hold. */
const CONTROL_PICTURES = 0x2400;

function escaped(text: string): string {
  return text
    .replace(/[&<>"]/g, (mark) => MARKUP[mark] ?? mark)
    .replace(/\r\n?|\n/g, "<br>")
    .replace(/[^\t -\uffff]/g, (control) => String.fromCharCode(CONTROL_PICTURES + control.charCodeAt(0)));
}

// Mail programs drop style sheets, so the look is in attributes, and in as few as will do for each cell.
const TABLE =
  '<table border="1" cellpadding="6" cellspacing="0" style="border-collapse:collapse;border:1px solid #ccc;font:14px sans-serif">';

export async function* writeHtml({
  title,
  columns,
  sample,
  batches,
  timezone,
}: Table): AsyncGenerator<string> {
  const readable = readableIn(timezone);
  const sides = columns.map(({ kind }) => (kind === "number" ? "right" : "left"));
  const starts = sides.map((side) => (side === "right" ? '<td align="right">' : "<td>"));
  const cellOf = (cell: Cell, at: number): string =>
    `${starts[at]}${cell === null ? "" : escaped(readable(cell, columns[at]?.kind))}</td>`;
  const header = columns.map(({ name }, at) => `<th align="${sides[at]}">${escaped(name)}</th>`).join("");
  yield `<!doctype html>\n<html><head><meta charset="utf-8"><title>${escaped(title)}</title></head><body>\n`;
  yield `${TABLE}\n<thead><tr style="background:#eee;color:#000">${header}</tr></thead>\n<tbody>\n`;
  for await (const batch of batches)
    yield batch.map((row) => `<tr>${row.map(cellOf).join("")}</tr>\n`).join("");
  yield `</tbody></table>\n${sample.length === 0 ? "<p>No rows.</p>\n" : ""}</body></html>\n`;
}
