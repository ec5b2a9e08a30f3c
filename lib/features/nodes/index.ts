import type { Feature } from "../../runtime/feature";

export const nodes = {
  name: "nodes",
  namedSchemas: () => import("./console"),
  routes: () => import("./routes"),
} satisfies Feature;

export { controlNode } from "./control-node";
export { readNodes, type NodeRow } from "./read-nodes";
