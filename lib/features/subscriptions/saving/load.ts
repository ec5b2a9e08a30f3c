import type * as Saving from "./save-subscription";

export const loadSaving = (): Promise<typeof Saving> => import("./save-subscription");
