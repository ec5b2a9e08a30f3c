import { attachmentHeader } from "../../../destinations/filenames";
import { sightOf } from "../../../server/redaction/url-sight";
import { route } from "../../../server/route";
import { EncodingError } from "../csv/decode-text";
import { ImportError } from "../csv/import-error";
import { importQuerySchema, importResultSchema } from "../model/import";
import { subscriptionFilterSchema } from "../model/subscriptions";
import { exportSubscriptions } from "./export-subscriptions";
import { IMPORT_ACTION, importFile } from "./import-file";

export const csvRoutes = [
  route({
    method: "POST",
    path: "/subscriptions/import",
    summary: "Import subscriptions from CSV, all or none",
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
        if (!(error instanceof ImportError || error instanceof EncodingError)) throw error;
        const { code, message, status } = error;
        const more = error instanceof ImportError ? { problems: error.problems } : { needs: "encoding" };
        return Response.json({ error: { code, message, ...more } }, { status });
      }
    },
  }),
  route({
    method: "GET",
    path: "/subscriptions/export",
    summary: "Export subscriptions as CSV",
    produces: "text/csv",
    role: "viewer",
    analysts: true,
    query: subscriptionFilterSchema,
    async handle({ sql, query, who }) {
      const pages = exportSubscriptions(sql, { ...query, ...sightOf(who) });
      // Read before the reply starts, so that a fault gets an error status and not an empty file.
      let page = await pages.next();
      const body = new ReadableStream<Uint8Array>({
        async pull(stream): Promise<void> {
          if (page.done) return stream.close();
          stream.enqueue(Buffer.from(page.value));
          page = await pages.next();
        },
      });
      return new Response(body, {
        headers: {
          "content-type": "text/csv; charset=utf-8",
          "content-disposition": attachmentHeader("subscriptions.csv"),
        },
      });
    },
  }),
];
