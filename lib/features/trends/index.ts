import type { Feature } from "../../runtime/feature";

export const trends = {
  routes: () => import("./routes"),
  commands: () => import("./commands"),
  node: () => import("./node"),
  detectors: () => import("./detectors"),
  remedySteps: () => import("./remedy-steps"),
} satisfies Feature;

export { endAcceptance } from "./usual/spells";
