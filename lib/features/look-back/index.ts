import type { Feature } from "../../runtime/feature";

export const lookBack = {
  name: "look-back",
  consoleService: () => import("./console"),
  routes: () => import("./routes"),
  node: () => import("./node"),
} satisfies Feature;

export { readTaskTotals, type TaskTotal } from "./rollups/totals";
