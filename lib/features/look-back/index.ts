import type { Feature } from "../../runtime/feature";

export const lookBack = {
  consoleService: () => import("./console"),
  routes: () => import("./routes"),
  node: () => import("./node"),
} satisfies Feature;

export { readTaskTotals, type TaskTotal } from "./rollups/totals";
