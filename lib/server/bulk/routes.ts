import * as z from "zod";
import { transaction } from "../../../db/connection";
import { idParamsSchema, pageOf, pageQuerySchema } from "../../model/api/common";
import { route } from "../route";
import { auditOutcome } from "./audit-outcome";
import { bulkPreviewSchema, bulkRequestSchema, bulkSchema } from "./model/api";
import { confirmedForBulk, intentOf, previewBulk } from "./plan-bulk";
import { getBulk, listBulks } from "./read-bulk";
import { startBulk, stopBulk } from "./start-bulk";

export const bulkRoutes = [
  route({
    method: "POST",
    path: "/bulk",
    summary: "Start or preview a bulk action",
    role: "operator",
    audit: "bulk.start",
    body: bulkRequestSchema,
    reply: z.union([bulkSchema, bulkPreviewSchema]),
    async handle({ sql, body, actor, audit, context }) {
      if (body.dryRun) {
        audit.skip();
        return previewBulk(sql, body);
      }
      const { plan, ...request } = body;
      const started = await startBulk(
        { sql, actor, audit },
        request,
        confirmedForBulk(plan, intentOf(request)),
      );
      context.wakeBulkRunner();
      return started;
    },
  }),
  route({
    method: "GET",
    path: "/bulk",
    summary: "List bulk actions",
    role: "viewer",
    query: pageQuerySchema,
    reply: pageOf(bulkSchema),
    handle: ({ sql, query }) => listBulks(sql, query),
  }),
  route({
    method: "GET",
    path: "/bulk/:id",
    summary: "Read a bulk action's progress",
    role: "viewer",
    params: idParamsSchema,
    reply: bulkSchema,
    handle: ({ sql, params }) => getBulk(sql, params.id),
  }),
  route({
    method: "POST",
    path: "/bulk/:id/stop",
    summary: "Stop a bulk action",
    role: "operator",
    audit: "bulk.stop",
    params: idParamsSchema,
    reply: bulkSchema,
    handle: ({ sql, params, audit }) =>
      transaction(sql, async (tx) => {
        const stopped = await stopBulk(tx, params.id);
        const bulk = await getBulk(tx, params.id);
        audit.skip();
        if (!stopped) return bulk;
        await auditOutcome(tx, params.id);
        const { total, done, state } = bulk;
        await audit(tx, { detail: { total, done }, before: { state: "running" }, after: { state } });
        return bulk;
      }),
  }),
];
