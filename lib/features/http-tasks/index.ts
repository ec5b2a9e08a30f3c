import type { Feature } from "../../runtime/feature";

export const httpTasks = {
  checks: () => import("./checks"),
  worker: () => import("./worker"),
} satisfies Feature;

export { runForTest } from "./run-for-test";
