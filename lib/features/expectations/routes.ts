import { nameParamsSchema, pageOf, shortListQuerySchema } from "../../model/api/common";
import { pageByName } from "../../server/paging";
import { route } from "../../server/route";
import { checkIn } from "./check-in";
import { checkInReceiptSchema, checkInReportSchema, checkInSchema } from "./model/api";
import { readCheckIns } from "./read-expectations";

export const routes = [
  route({
    method: "GET",
    path: "/check-ins",
    summary: "List check-ins with their last reports",
    role: "viewer",
    query: shortListQuerySchema,
    reply: pageOf(checkInSchema),
    handle: async ({ sql, query }) => pageByName(await readCheckIns(sql), query),
  }),
  route({
    method: "POST",
    path: "/check-ins/:name",
    summary: "Report that work which runs elsewhere has succeeded or failed",
    description: "A name that the config's `checkIns` lacks is a 404.",
    role: "enqueue",
    audit: "check-in.report",
    params: nameParamsSchema,
    body: checkInReportSchema,
    reply: checkInReceiptSchema,
    handle({ sql, params, body, actor, audit }) {
      // One may come each second. Its own row says who made the last, and a finding keeps each failure.
      audit.skip();
      return checkIn(sql, params.name, body, actor);
    },
  }),
];
