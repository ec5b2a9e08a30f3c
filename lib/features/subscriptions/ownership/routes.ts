import { pageOf, shortListQuerySchema } from "../../../model/api/common";
import { pageByName } from "../../../server/paging";
import { route } from "../../../server/route";
import { analystSchema, handOverRequestSchema, handOverSchema, tellHandOver } from "../model/hand-over";
import { asWriter } from "../saving/stored-subscription";
import { handOver } from "./hand-over";
import { listAnalysts } from "./list-analysts";

export const ownershipRoutes = [
  route({
    method: "GET",
    path: "/analysts",
    summary: "List the analysts, with how many subscriptions each has",
    role: "viewer",
    query: shortListQuerySchema,
    reply: pageOf(analystSchema),
    handle: async ({ sql, query }) => pageByName(await listAnalysts(sql), query),
  }),
  route({
    method: "POST",
    path: "/subscriptions/hand-over",
    summary: "Hand subscriptions to an analyst, or to nobody",
    role: "operator",
    audit: "subscription.hand-over",
    body: handOverRequestSchema,
    reply: handOverSchema,
    handle({ sql, body, audit }) {
      audit.skip();
      if (body.dryRun) return handOver(sql, body);
      return asWriter(sql, async (tx) => {
        const result = await handOver(tx, body);
        const { to, handed, from } = result;
        if (handed === 0) return result;
        await audit(tx, {
          target: to ?? "nobody",
          detail: { message: tellHandOver(result), filter: body.filter, handed },
          before: { analyst: from.map(({ analyst }) => analyst ?? "nobody").join(", ") },
          after: { analyst: to ?? "nobody" },
        });
        return result;
      });
    },
  }),
];
