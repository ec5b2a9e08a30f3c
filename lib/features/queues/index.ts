import type { Feature } from "../../runtime/feature";

export const queues = {
  name: "queues",
  namedSchemas: () => import("./console"),
  routes: () => import("./routes"),
} satisfies Feature;

export { changeControls } from "../../server/change-controls";
export { getOverrides } from "./controls/overrides";
export { explainBacklog, type ExplainedBacklog } from "./explain-backlog";
