import {
  calculateColumnWidth,
  writeXlsxStream,
  XLSX_MAX_ROWS_PER_SHEET,
  type CellStyle,
  type CellValue,
  type ColumnDef,
} from "hucre/xlsx";
import { cutShort, formatCount } from "../../../../model/text/words";

export interface SheetCell {
  value: CellValue;
  /** Such as `0.00`. */
  numFmt?: string;
}

export interface Sheet {
  name: string;
  titles: readonly string[];
  /** The rows that the columns' widths are fitted to. */
  sample: readonly SheetCell[][];
  batches: AsyncIterable<SheetCell[][]>;
}

const MOST = { rows: XLSX_MAX_ROWS_PER_SHEET - 1, columns: 16_384, characters: 32_767, nameLength: 31 };
const WIDEST = 60;
const HEADER: CellStyle = { font: { name: "Calibri", size: 11, bold: true } };

/** The sheet has more than Excel can open. The message completes "The report …". */
export class SheetTooLarge extends Error {}

function sheetName(name: string): string {
  const short = name.replace(/[\\/?*:[\]\p{Cc}]/gu, " ").slice(0, MOST.nameLength);
  const safe = short.replace(/\p{Surrogate}|^['\s]+|['\s]+$/gu, "");
  // Excel keeps this name for itself.
  return /^(history)?$/i.test(safe) ? "Report" : safe;
}

/** In a workbook `_x000D_` stands for a character. The library writes controls so, but leaves such text as it is. */
function escaped(text: string): string {
  return text.replace(
    /_(?=x[\da-f])|[\ufffe\uffff]/gi,
    (mark) => `_x${mark.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}_`,
  );
}

function widthOf({ titles, sample }: Sheet, at: number): number {
  const fit = ({ value, numFmt }: SheetCell, font?: CellStyle["font"]): number =>
    calculateColumnWidth([value], { numFmt, font, maxWidth: WIDEST });
  const ofTitle = fit({ value: titles[at] ?? "" }, HEADER.font);
  return sample.reduce((width, row) => Math.max(width, fit(row[at] ?? { value: null })), ofTitle);
}

/** An .xlsx file of one sheet with a frozen header. It takes rows only as fast as its bytes are taken. */
export async function* writeWorkbook(sheet: Sheet): AsyncGenerator<Uint8Array> {
  const { titles, batches } = sheet;
  if (titles.length > MOST.columns)
    throw new SheetTooLarge(
      `has ${formatCount(titles.length)} columns, and Excel holds ${formatCount(MOST.columns)}`,
    );
  const columns = titles.map((_, at): ColumnDef => ({ width: widthOf(sheet, at) }));
  let count = 0;

  // The streaming writer has styles for columns alone, and reads them as it writes each row. So they are set for each.
  function valuesOf(row: readonly SheetCell[], style?: CellStyle): CellValue[] {
    return columns.map((column, at) => {
      const { value = null, numFmt } = row[at] ?? {};
      column.numFmt = numFmt;
      column.style = style;
      if (typeof value !== "string") return value;
      if (value.length <= MOST.characters) return escaped(value);
      const place = `row ${formatCount(count)}, column "${cutShort(titles[at] ?? "", 100)}"`;
      throw new SheetTooLarge(
        `has ${formatCount(value.length)} characters in ${place}, and a cell of Excel holds ${formatCount(MOST.characters)}`,
      );
    });
  }
  async function* rows(): AsyncGenerator<CellValue[]> {
    yield valuesOf(
      titles.map((value) => ({ value })),
      HEADER,
    );
    for await (const batch of batches) {
      if (count + batch.length > MOST.rows)
        throw new SheetTooLarge(
          `has more than ${formatCount(MOST.rows)} rows, which is all that Excel holds`,
        );
      for (const row of batch) {
        count++;
        yield valuesOf(row);
      }
    }
  }
  yield* writeXlsxStream(rows(), { name: sheetName(sheet.name), columns, freezePane: { rows: 1 } });
}
