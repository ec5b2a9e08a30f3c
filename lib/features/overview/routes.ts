import { route } from "../../server/route";
import { getOverview } from "./get-overview";
import { overviewSchema } from "./model";

export const routes = [
  route({
    method: "GET",
    path: "/overview",
    summary: "Read the figures of the Overview",
    description:
      "It has totals, busy workers by pool, backlogs beside idle workers, failed deliveries, and all that is " +
      "switched off or overridden. `everEnqueued` is false until the first job.",
    role: "viewer",
    reply: overviewSchema,
    handle: ({ sql, features }) => getOverview(sql, features),
  }),
];
