import { WRITE_TASK } from "../../model/sync";
import type { Feature } from "../../runtime/feature";
import type * as Caller from "./caller/client-writer";

export const syncRules = {
  name: "sync-rules",
  consoleService: () => import("./console"),
  // Only its caller can repeat a write.
  owns: {
    marks: { task: WRITE_TASK },
    runsOnce: true,
    foreground: true,
    noRerun: true,
    hooks: () => import("./job-hooks"),
  },
  routes: () => import("./routes"),
  checks: () => import("./checks"),
  node: () => import("./node"),
  worker: () => import("./worker"),
  reruns: () => import("./job-parts"),
  syncWrites: () => import("./job-parts"),
  detectors: () => import("./detectors"),
} satisfies Feature;

export const loadClientWriter = (): Promise<typeof Caller> => import("./caller/client-writer");
export type { ClientWriter } from "./caller/client-writer";
export { Writer } from "./caller/writer";
