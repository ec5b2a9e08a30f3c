import type { Config } from "../../model/config";
import type { JobContext } from "../../model/task";
import type { WritePayload } from "../../model/write";
import { monotonic } from "../../runtime/clock";
import type { JobOrder } from "../protocol/worker-protocol";
import type { Connections } from "./connections";
import { report } from "./report";
import { JobSql } from "./sql/job-sql";

/** Runs the jobs of the built-in write task. Only the foreground pool's workers ever load what that takes. */
export function writeHandler(
  config: Config,
  connections: Connections,
): (order: JobOrder, ctx: JobContext) => Promise<unknown> {
  let loaded: Promise<typeof import("../../features/sync-rules/transaction/run-write")> | undefined;
  return async ({ id, seq, payload }, ctx) => {
    const { createWriteRunner } = await (loaded ??=
      import("../../features/sync-rules/transaction/run-write"));
    const client = new JobSql(connections.forWrites(), id);
    try {
      return await createWriteRunner(config, client.sql)(
        payload as WritePayload,
        ctx,
        ({ name, task }, phase) => report({ type: "rule", seq, rule: name, task, phase, at: monotonic() }),
      );
    } finally {
      await client.end();
    }
  };
}
