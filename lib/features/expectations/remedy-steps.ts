import { transaction } from "../../../db/connection";
import { enqueueJobs } from "../../engine/store";
import { counted, listed } from "../../model/text/words";
import type { StepHandlers } from "../findings";
import type { ExpectationKey } from "./read-expectations";
import { restartCount } from "./restart-count";

declare module "../findings/model/remedy" {
  interface StepFields {
    "skip-runs": { of: ExpectationKey[] };
    "enqueue-task": { task: string };
  }
}

export const remedySteps: StepHandlers = {
  "skip-runs": {
    run: ({ sql, audit }, { of }) =>
      transaction(sql, async (tx) => {
        const count = await restartCount(tx, of);
        const names = of.map(({ name }) => name);
        const message = `Skipped ${counted(count, "run")}, of ${listed(names)}`;
        const target = count === 1 ? names[0] : undefined;
        await audit(tx, { action: "expectation.skip", target, detail: { message, names } });
        return { did: message };
      }),
  },
  "enqueue-task": {
    run: ({ sql, audit }, { task }) =>
      transaction(sql, async (tx) => {
        const [id] = await enqueueJobs(tx, [{ task, payload: {} }]);
        await audit(tx, { action: "job.enqueue", target: id, detail: { task } });
        return { did: `enqueued job ${id} of task ${task}` };
      }),
  },
};
