import { JobSql } from "../../engine/worker/sql/job-sql";
import { tellNode } from "../../engine/worker/tell-node";
import type { WorkerPart } from "../../engine/worker/worker-part";
import { WRITE_TASK } from "../../model/sync";
import { monotonic } from "../../runtime/clock";
import type { WritePayload } from "./model/write";

let loaded: Promise<typeof import("./transaction/run-write")> | undefined;
const loadRunWrite = (): NonNullable<typeof loaded> => (loaded ??= import("./transaction/run-write"));

export const worker: WorkerPart = {
  tasks: {
    async [WRITE_TASK]({ id, seq, payload }, ctx, { config, connections, times }) {
      // Only the foreground pool's workers ever load it.
      const { runWrite } = await loadRunWrite();
      const client = new JobSql(connections.forForeground(), id);
      try {
        return await runWrite(config, client.sql, {
          request: payload as WritePayload,
          ctx,
          announce: ({ name, task }, phase) =>
            tellNode({ type: "rule", seq, rule: name, task, phase, at: monotonic() }),
          timed: ({ name, task }, run) => times.timeAs({ task, queue: "", rule: name }, run),
        });
      } finally {
        await client.end();
      }
    },
  },
  async prepare(task) {
    if (task === WRITE_TASK) await loadRunWrite();
  },
};
