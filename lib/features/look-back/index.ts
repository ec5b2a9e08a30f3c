import type { Feature } from "../../runtime/feature";

export const lookBack = {
  consoleService: () => import("./console"),
  routes: () => import("./routes"),
  node: () => import("./node"),
} satisfies Feature;

export { readTaskTotals, type TaskTotal } from "./rollups/totals";
export {
  readReleaseStart,
  readReleaseTallies,
  readTallySteps,
  sumSteps,
  type TallyStep,
} from "./read-tallies";
export { percentiles } from "./read-figures";
export { describeRange, resolveRange } from "./resolve-range";
export { statsIn } from "./rollups/read-steps";
export { coarsestSpans, spansBetween, type Span } from "./rollups/tiers";
export { readTimeNames } from "./time-names";
export { readBusySteps, readSlowCounts, type SlowCount } from "./look-up-steps";
