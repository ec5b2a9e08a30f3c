import { route } from "../../server/route";
import { getOverview } from "./get-overview";
import { overviewSchema } from "./model";

export const routes = [
  route({
    method: "GET",
    path: "/overview",
    summary: "Read the figures of the Overview",
    role: "viewer",
    reply: overviewSchema,
    handle: ({ sql, features }) => getOverview(sql, features),
  }),
];
