import type { Config } from "../model/config";
import type { Around, Handler } from "./run-task";

export interface WorkerFeatures {
  /** The built-in tasks, by name. */
  handlers: Record<string, Handler>;
  around: Around;
}

/** Where features are wired into a worker. */
export function workerFeatures(_config: Config): WorkerFeatures {
  return { handlers: {}, around: (_order, _ctx, run) => run() };
}
