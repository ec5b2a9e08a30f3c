import { BYTE_ORDER_MARK, csvLines } from "../reports/formats/csv";
import { guardCell } from "./cell-guard";

/** Gives a piece of text for each page, the first with the header. */
export async function* writeCsv(titles: string[], pages: AsyncIterable<string[][]>): AsyncGenerator<string> {
  let header = BYTE_ORDER_MARK + csvLines([titles]);
  for await (const page of pages) {
    yield header + csvLines(page.map((record) => record.map(guardCell)));
    header = "";
  }
}
