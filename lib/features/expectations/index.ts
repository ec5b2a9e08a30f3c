import type { Feature } from "../../runtime/feature";

export const expectations = {
  namedSchemas: () => import("./console"),
  changeSignals: () => import("./console"),
  routes: () => import("./routes"),
  commands: () => import("./commands"),
  node: () => import("./node"),
  detectors: () => import("./detectors"),
  remedySteps: () => import("./remedy-steps"),
  release: () => import("./release"),
} satisfies Feature;

export { readTaskExpectations } from "./read-expectations";
export { restartCount } from "./restart-count";
