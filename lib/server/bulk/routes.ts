import * as z from "zod";
import { transaction } from "../../../db/connection";
import { idParamsSchema, pageOf, pageQuerySchema } from "../../model/api/common";
import { route } from "../route";
import { bulkPreviewSchema, bulkRequestSchema, bulkSchema } from "./model/api";
import { confirmedForBulk, planKeyOf, previewBulk } from "./plan-bulk";
import { auditOutcome, getBulk, listBulks } from "./read-bulk";
import { startBulk, stopBulk } from "./start-bulk";

export const bulkRoutes = [
  route({
    method: "POST",
    path: "/bulk",
    summary: "Start or preview a bulk action",
    description:
      "It acts on the rows that matched when it started, and goes on in the background. With a `plan` it acts " +
      "only on those in the plan, and `later` counts the others. A preview's `skips` counts by reason the rows " +
      "that do not fit, and `workItems` the running work items and child jobs that would be killed with their " +
      "parents.",
    role: "operator",
    analysts: true,
    audit: "bulk.start",
    body: bulkRequestSchema,
    reply: z.union([bulkSchema, bulkPreviewSchema]),
    async handle(call) {
      if (call.body.dryRun) {
        call.audit.skip();
        return previewBulk(call, call.body);
      }
      const { plan, ...request } = call.body;
      const started = await startBulk(call, request, confirmedForBulk(plan, planKeyOf(request)));
      call.context.wakeBulkRunner();
      return started;
    },
  }),
  route({
    method: "GET",
    path: "/bulk",
    summary: "List bulk actions",
    description: "They are kept for 30 days.",
    role: "viewer",
    analysts: true,
    query: pageQuerySchema,
    reply: pageOf(bulkSchema),
    handle: ({ sql, query }) => listBulks(sql, query),
  }),
  route({
    method: "GET",
    path: "/bulk/:id",
    summary: "Read a bulk action's progress",
    description:
      "A kill or a cancel is `done` once its jobs have ended. A batch that fails five times in a row stops the " +
      "action, with the cause in `error`.",
    role: "viewer",
    analysts: true,
    params: idParamsSchema,
    reply: bulkSchema,
    handle: ({ sql, params }) => getBulk(sql, params.id),
  }),
  route({
    method: "POST",
    path: "/bulk/:id/stop",
    summary: "Stop a bulk action",
    description: "What it has done stays done. The reply has the final figures.",
    role: "operator",
    analysts: true,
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
