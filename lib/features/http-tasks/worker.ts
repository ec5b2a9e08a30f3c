import type { Handler, WorkerPart } from "../../engine/worker/worker-part";
import type { JobRunner } from "./run-job";

export const worker: WorkerPart = {
  handlers({ tasks = [] }, load) {
    let runner: Promise<JobRunner> | undefined;
    const loadRunner = async (): Promise<JobRunner> => (await import("./run-job")).createRunner(await load());
    return tasks.flatMap(({ http, ...task }): [string, Handler][] => {
      if (!http) return [];
      const run: Handler["run"] = async (payload, ctx) =>
        (await (runner ??= loadRunner()))({ name: task.name, http }, payload, ctx);
      return [[task.name, { ...task, run }]];
    });
  },
};
