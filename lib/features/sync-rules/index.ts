import type { Feature } from "../../runtime/feature";

export const syncRules = {
  consoleService: () => import("./console"),
  routes: () => import("./routes"),
  checks: () => import("./checks"),
  node: () => import("./node"),
  worker: () => import("./worker"),
  reruns: () => import("./job-parts"),
  syncWrites: () => import("./job-parts"),
  detectors: () => import("./detectors"),
} satisfies Feature;

export { loadClientWriter } from "./caller/load";
export { writeOwner } from "./owner";
export type { ClientWriter } from "./caller/client-writer";
export { Writer } from "./caller/writer";
