import { overviewSchema } from "../../model/api/overview";
import { seriesQuerySchema, seriesSchema } from "../../model/api/series";
import { route, type Route } from "../route";
import { getOverview } from "./get-overview";
import { getSeries } from "./get-series";

export const overviewRoutes: Route[] = [
  route({
    method: "GET",
    path: "/overview",
    role: "viewer",
    reply: overviewSchema,
    handle: ({ sql }) => getOverview(sql),
  }),
  route({
    method: "GET",
    path: "/series",
    role: "viewer",
    query: seriesQuerySchema,
    reply: seriesSchema,
    handle: ({ sql, query }) => getSeries(sql, query),
  }),
];
