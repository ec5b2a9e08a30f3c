import { transaction } from "../../../../db/connection";
import { attachmentHeader } from "../../../destinations/filenames";
import { idParamsSchema, pageOf } from "../../../model/api/common";
import { toWebStream } from "../../../runtime/web-stream";
import { filterFor } from "../../../server/redaction/url-sight";
import { route } from "../../../server/route";
import {
  deliveryFilterSchema,
  deliveryListQuerySchema,
  deliverySchema,
  deliverySummarySchema,
  rerunOutcomesSchema,
  rerunRequestSchema,
  startedDeliverySchema,
} from "../model/deliveries";
import { getDelivery, getReport, listDeliveries } from "./list-deliveries";
import { rerunDelivery } from "./rerun-deliveries";
import { retryRoutes } from "./retry-routes";
import { readRerunOutcomes, summariseDeliveries } from "./summarise-deliveries";

export const deliveryRoutes = [
  route({
    method: "GET",
    path: "/deliveries",
    summary: "List deliveries",
    role: "viewer",
    analysts: true,
    query: deliveryListQuerySchema,
    reply: pageOf(deliverySchema),
    handle: (call) => listDeliveries(call.sql, filterFor(call)),
  }),
  route({
    method: "GET",
    path: "/deliveries/summary",
    summary: "Count deliveries by state and cause",
    role: "viewer",
    analysts: true,
    query: deliveryFilterSchema,
    reply: deliverySummarySchema,
    handle: (call) => summariseDeliveries(call.sql, filterFor(call)),
  }),
  route({
    method: "GET",
    path: "/deliveries/:id",
    summary: "Read a delivery",
    role: "viewer",
    analysts: true,
    params: idParamsSchema,
    reply: deliverySchema,
    handle: ({ sql, params }) => getDelivery(sql, params.id),
  }),
  route({
    method: "GET",
    path: "/deliveries/:id/report",
    summary: "Download a delivery's report",
    description: "It is the file that was sent.",
    produces: "application/octet-stream",
    // A report is whatever its task wrote, so keys cannot be relied on to redact it.
    role: "operator",
    analysts: true,
    params: idParamsSchema,
    async handle({ sql, params }) {
      const { filename, contentType, body } = await getReport(sql, params.id);
      // A report may be HTML, which must never run as a page of the console.
      const headers = {
        "content-type": contentType,
        "content-disposition": attachmentHeader(filename),
        "content-security-policy": "sandbox; default-src 'none'",
      };
      return new Response(Buffer.isBuffer(body) ? new Uint8Array(body) : toWebStream(body), { headers });
    },
  }),
  route({
    method: "POST",
    path: "/deliveries/:id/rerun",
    summary: "Rerun a delivery",
    description: "The reply is 409 if it is pending or delivered.",
    role: "operator",
    analysts: true,
    audit: "delivery.rerun",
    params: idParamsSchema,
    body: rerunRequestSchema,
    reply: startedDeliverySchema,
    handle: ({ sql, params, body, audit }) =>
      transaction(sql, async (tx) => {
        const { state } = await getDelivery(tx, params.id);
        const started = await rerunDelivery(tx, params.id, body);
        const detail = { ...body, jobId: started.jobId };
        await audit(tx, { detail, before: { state }, after: { state: "pending" } });
        return started;
      }),
  }),
  ...retryRoutes,
  route({
    method: "GET",
    path: "/bulk/:id/deliveries",
    summary: "Read what became of the deliveries that a bulk action reran",
    role: "viewer",
    analysts: true,
    params: idParamsSchema,
    reply: rerunOutcomesSchema,
    handle: ({ sql, params }) => readRerunOutcomes(sql, params.id),
  }),
];
