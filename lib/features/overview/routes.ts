import { route } from "../../server/route";
import { seriesQuerySchema, seriesSchema } from "../look-back/model/series";
import { getOverview } from "./get-overview";
import { getSeries } from "./get-series";
import { overviewSchema } from "./model";

export const routes = [
  route({
    method: "GET",
    path: "/overview",
    summary: "Read the figures of the Overview",
    role: "viewer",
    reply: overviewSchema,
    handle: ({ sql }) => getOverview(sql),
  }),
  route({
    method: "GET",
    path: "/series",
    summary: "Read throughput and queue age over time",
    role: "viewer",
    query: seriesQuerySchema,
    reply: seriesSchema,
    handle: ({ sql, query }) => getSeries(sql, query),
  }),
];
