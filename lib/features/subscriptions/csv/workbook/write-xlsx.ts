import { buffer } from "node:stream/consumers";
import { SignalboxError } from "../../../../model/errors";
import { SheetTooLarge, writeWorkbook, type SheetCell } from "../../reports/formats/workbook";
import { guardCell, unguardCell } from "../cell-guard";

/** A cell of text is never run, so it is guarded only where an import would change it. Formatted as text, `007` outlasts an edit. */
function toCell(text: string): SheetCell {
  if (text === "") return { value: null };
  return { value: unguardCell(text) === text ? text : guardCell(text), numFmt: "@" };
}

/** The whole file, since a fault may lie in its last row. Packed, a row takes about a hundred bytes. */
export async function writeXlsx(titles: string[], pages: AsyncGenerator<string[][]>): Promise<Blob> {
  const toCells = (page: string[][]): SheetCell[][] => page.map((record) => record.map(toCell));
  const first = await pages.next();
  const sample = first.done ? [] : toCells(first.value);
  async function* batches(): AsyncGenerator<SheetCell[][]> {
    yield sample;
    for await (const page of pages) yield toCells(page);
  }
  try {
    return new Blob([
      await buffer(writeWorkbook({ name: "Subscriptions", titles, sample, batches: batches() })),
    ]);
  } catch (error) {
    if (!(error instanceof SheetTooLarge)) throw error;
    throw new SignalboxError("invalid", `The export ${error.message}. Export it as CSV.`);
  }
}
