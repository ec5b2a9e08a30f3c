import type { Feature } from "../../runtime/feature";

export const reports = {
  routes: () => import("./routes"),
  commands: () => import("./commands"),
  checks: () => import("./checks"),
  changeSignals: () => import("./console"),
  node: () => import("./node"),
  worker: () => import("./worker"),
} satisfies Feature;

export { loadRunning } from "./run/load";
export { answerConsole, askWorker } from "./preview/ask-worker";
export { readLiveTasks } from "./role/status";
export { previewRows } from "./preview/preview-rows";
export { refusePaused } from "./preview/refuse-paused";
export { readReports, readSavedReports, readTraits, type TaskTraits } from "./read-reports";
export { reportJob } from "./report-job";
export { addSavedReport } from "./saved/write-saved";
