import { attachmentHeader } from "../../../destinations/filenames";
import { SignalboxError } from "../../../model/errors";
import { sightOf } from "../../../server/redaction/url-sight";
import { route } from "../../../server/route";
import { EncodingError } from "../csv/decode-text";
import { ImportError } from "../csv/import-error";
import { SheetError } from "../csv/workbook/read-workbook";
import { exportQuerySchema, importQuerySchema, importResultSchema } from "../model/import";
import { WRITERS } from "../reports/formats";
import { exportSubscriptions, exportWorkbook } from "./export-subscriptions";
import { IMPORT_ACTION, importFile } from "./import-file";

/** What a refusal has beside its message, for the console to show or to ask for. */
function detailsOf(error: unknown): object | undefined {
  if (error instanceof ImportError) return { problems: error.problems };
  if (error instanceof SheetError) return { needs: "sheet", sheets: error.sheets };
  return error instanceof EncodingError ? { needs: "encoding" } : undefined;
}

export const csvRoutes = [
  route({
    method: "POST",
    path: "/subscriptions/import",
    summary: "Import subscriptions from CSV or XLSX, all or none",
    description:
      "`created`, `changed`, `unchanged` and `skipped` count rows, and the audit log has the same figures. " +
      "`changes` has the first 100, and `warnings` the first 100 of each kind. `ignoredColumns` has the titles " +
      "of unknown columns.",
    consumes: "text/csv",
    role: "operator",
    analysts: true,
    audit: IMPORT_ACTION,
    query: importQuerySchema,
    body: "bytes",
    reply: importResultSchema,
    async handle({ sql, bytes, query, actor, audit, context }) {
      // The import writes its own row, and only if it is stored.
      audit.skip();
      try {
        return await importFile(sql, bytes, { ...query, actor, onProgress: context.onProgress });
      } catch (error) {
        const more = detailsOf(error);
        if (!more || !(error instanceof SignalboxError)) throw error;
        const { code, message, status } = error;
        return Response.json({ error: { code, message, ...more } }, { status });
      }
    },
  }),
  route({
    method: "GET",
    path: "/subscriptions/export",
    summary: "Export subscriptions as CSV or XLSX",
    description: "An export holds no secrets.",
    produces: "text/csv",
    role: "viewer",
    analysts: true,
    query: exportQuerySchema,
    async handle({ sql, query, who }) {
      const filter = { ...query, ...sightOf(who) };
      const headers = {
        "content-type": WRITERS[query.format].contentType,
        "content-disposition": attachmentHeader(`subscriptions.${query.format}`),
      };
      if (query.format === "xlsx") return new Response(await exportWorkbook(sql, filter), { headers });
      const pages = exportSubscriptions(sql, filter);
      // Read before the reply starts, so that a fault gets an error status and not an empty file.
      let page = await pages.next();
      const body = new ReadableStream<Uint8Array>({
        async pull(stream): Promise<void> {
          if (page.done) return stream.close();
          stream.enqueue(Buffer.from(page.value));
          page = await pages.next();
        },
      });
      return new Response(body, { headers });
    },
  }),
];
