import type { Config } from "../model/config";
import type { JobContext } from "../model/task";
import type { JobOrder } from "../model/worker-protocol";
import type { WritePayload } from "../model/write";
import type { RunWrite } from "../rules/sync/run-write";
import { monotonic } from "../runtime/clock";
import type { Connections } from "./connections";
import { report } from "./report";

/** Runs the jobs of the built-in write task. Only the foreground pool's workers ever load what that takes. */
export function writeHandler(
  config: Config,
  connections: Connections,
): (order: JobOrder, ctx: JobContext) => Promise<unknown> {
  let runner: Promise<RunWrite> | undefined;
  return async ({ seq, payload }, ctx) => {
    runner ??= import("../rules/sync/run-write").then(({ createWriteRunner }) =>
      createWriteRunner(config, connections.forWrites()),
    );
    const runWrite = await runner;
    return await runWrite(payload as WritePayload, ctx, ({ name, task }, phase) =>
      report({ type: "rule", seq, rule: name, task, phase, at: monotonic() }),
    );
  };
}
