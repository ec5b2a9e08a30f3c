import type { Format } from "../../../../model/rows";
import type { Table } from "./table";

type Writer = (table: Table) => AsyncIterable<string | Uint8Array>;

const XLSX_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";

/** A format's name is its files' extension too. A worker loads only the writers that it needs. */
export const WRITERS: Record<Format, { contentType: string; load(): Promise<Writer> }> = {
  csv: { contentType: "text/csv; charset=utf-8", load: async () => (await import("./csv")).writeCsv },
  xlsx: { contentType: XLSX_TYPE, load: async () => (await import("./xlsx")).writeXlsx },
  json: { contentType: "application/json", load: async () => (await import("./json")).writeJson },
  html: { contentType: "text/html; charset=utf-8", load: async () => (await import("./html")).writeHtml },
};
