import type { Feature } from "../../runtime/feature";

export const queues = {
  name: "queues",
  namedSchemas: () => import("./console"),
  routes: () => import("./routes"),
} satisfies Feature;

export { changeControls, type ControlCall, type ControlChange } from "./controls/change-controls";
export { findChange } from "./controls/find-change";
export { getOverrides } from "./controls/overrides";
export { explainBacklog, type ExplainedBacklog } from "./explain-backlog";
