import { WRITE_TASK } from "../../model/sync";
import type { Feature } from "../../runtime/feature";

export const syncRules = {
  name: "sync-rules",
  consoleService: () => import("./console"),
  // Only its caller can repeat a write.
  owns: { marks: { task: WRITE_TASK }, runsOnce: true, noRerun: true, hooks: () => import("./job-hooks") },
  routes: () => import("./routes"),
  checks: () => import("./checks"),
  node: () => import("./node"),
  worker: () => import("./worker"),
} satisfies Feature;

export type { ClientWriter } from "./caller/client-writer";
export { readActors } from "./get-semaphores";
export { isOwnStatement } from "./transaction/row-write";
export { Writer } from "./caller/writer";
