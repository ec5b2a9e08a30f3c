import type { Feature } from "../../runtime/feature";

export const lookBack = {
  name: "look-back",
  consoleService: () => import("./console"),
  routes: () => import("./routes"),
  node: () => import("./node"),
} satisfies Feature;

export { type Fragment } from "./rollups/fragments";
export { readNow, readSeries } from "./rollups/read-steps";
export { startRollupChores } from "./rollups/rollup-chores";
export { chooseSteps } from "./rollups/tiers";
export { readTaskTotals, type TaskTotal } from "./rollups/totals";
