import type { Feature } from "../../runtime/feature";

export const syncRules = {
  name: "sync-rules",
  consoleService: () => import("./console"),
  routes: () => import("./routes"),
} satisfies Feature;

export { claimWrite } from "./claim-write";
export type { ClientWriter } from "./caller/client-writer";
export { readActors } from "./get-semaphores";
export { isOwnStatement } from "./transaction/row-write";
export { reviewWrites, shareOf } from "./share-semaphores";
export { Writer } from "./caller/writer";
