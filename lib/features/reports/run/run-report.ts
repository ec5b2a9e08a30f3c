import type { WorkerContext } from "../../../engine/worker/worker-part";
import { messageOf } from "../../../model/errors";
import { checkPayload } from "../../../model/jobs/check-payload";
import type { JobContext } from "../../../model/jobs/task";
import { findSaved } from "../saved/read-saved";
import { resolveDue } from "./due-params";
import { runSaved, type RunOptions } from "./saved-report";
import { ReportError } from "./sql-fault";

/**
 * Runs a saved report, a report of the config or any task as a part of the job that is running, and gives what it
 * returns. Set `ctx.delivery` first. It changes `params` in place.
 */
export async function runReport(
  name: string,
  params: unknown,
  ctx: JobContext,
  { config, handlers }: WorkerContext,
  options?: RunOptions,
): Promise<unknown> {
  const saved = await findSaved(ctx.sql, name);
  if (saved) return runSaved(saved, params, ctx, config, options);
  const handler = handlers.get(name);
  if (!handler) throw new ReportError("run", `The config of this node has no task or report "${name}"`);
  let payload: unknown;
  try {
    payload = resolveDue(params, ctx);
    if (handler.payload) payload = await checkPayload(handler.payload, payload, "params");
  } catch (error) {
    throw new ReportError("run", messageOf(error));
  }
  return handler.run(payload, ctx);
}
