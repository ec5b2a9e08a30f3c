import { transaction, type Queryable } from "../../../db/connection";
import { takeLock } from "../../../db/locks";
import { readCatalogue } from "../../config/catalogue";
import { enqueueJobs, findLeadingJobs } from "../../engine/store";
import { counted, listed } from "../../model/text/words";
import { refuseIfCompleted, secondRun, type StepHandlers } from "../findings";
import type { ExpectationKey } from "./read-expectations";
import { restartCount } from "./restart-count";

declare module "../findings/model/remedy" {
  interface StepFields {
    "skip-runs": { of: ExpectationKey[] };
    "enqueue-task": { task: string; since: string };
  }
}

/** Callers take turns until their transactions end, so each sees the job of the one before it. */
async function refuseSecondRun(tx: Queryable, task: string, since: string): Promise<void> {
  await takeLock(tx, "enqueue_task");
  const { queue = "default", priority = 0 } = (await readCatalogue(tx)).tasks.get(task) ?? {};
  const live = (await findLeadingJobs(tx, [{ task, queue, priority }])).get(task);
  if (live) throw secondRun(`job ${live} of task ${task} is under way`);
  await refuseIfCompleted(tx, task, since);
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
    intent: (step) => ({ ...step, since: undefined }),
    run: ({ sql, audit }, { task, since }) =>
      transaction(sql, async (tx) => {
        await refuseSecondRun(tx, task, since);
        const [id] = await enqueueJobs(tx, [{ task, payload: {} }]);
        await audit(tx, { action: "job.enqueue", target: id, detail: { task } });
        return { did: `enqueued job ${id} of task ${task}` };
      }),
  },
};
