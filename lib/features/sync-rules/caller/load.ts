import type * as Caller from "./client-writer";

export const loadClientWriter = (): Promise<typeof Caller> => import("./client-writer");
