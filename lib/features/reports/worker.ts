import type { Handler, WorkerContext, WorkerPart, WrittenConfig } from "../../engine/worker/worker-part";
import { messageOf, PermanentError } from "../../model/errors";
import type { WrittenReport } from "./model/config";
import { withNoOthers } from "./model/param-names";
import { PREVIEW_TASK, SAVED_TASK } from "./model/tasks";
import { resolveDue } from "./run/due-params";

declare module "../../engine/worker/worker-part" {
  interface WrittenConfig {
    reports?: readonly WrittenReport[];
  }
}

/** They are no built-in `tasks`, which a delivery does not wrap. */
function handlers({ reports = [] }: WrittenConfig, load: () => Promise<WorkerContext>): [string, Handler][] {
  const saved: Handler = {
    run: async (params, ctx) =>
      (await import("./run/saved-report")).runSavedJob(params, ctx, (await load()).config),
  };
  const declared = reports.map(({ name, params: schema, timeout }, index): [string, Handler] => {
    const run: Handler["run"] = async (params, ctx) => {
      const [{ runConfigReport }, { config }] = await Promise.all([import("./run/config-report"), load()]);
      const report = config.reports[index];
      return report && runConfigReport(report, params, ctx);
    };
    return [name, { payload: withNoOthers(schema), timeout, run }];
  });
  return [[SAVED_TASK, saved], ...declared];
}

export const worker: WorkerPart = {
  handlers,
  tasks: {
    [PREVIEW_TASK]: async ({ payload }, ctx, context) =>
      (await import("./preview/preview-job")).runPreviewJob(payload, ctx, context),
  },
  around(order, ctx, run) {
    if (!ctx.delivery) return run();
    try {
      resolveDue(order.payload, ctx);
    } catch (error) {
      throw new PermanentError(messageOf(error));
    }
    return run();
  },
};
