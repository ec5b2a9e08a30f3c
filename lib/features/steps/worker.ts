import { Context } from "../../engine/worker/context";
import type { WorkerPart } from "../../engine/worker/worker-part";
import type { Steps } from "../../model/jobs/steps";
import type { JobContext } from "../../model/jobs/task";
import { sendMessage } from "./messages/send-message";
import { UNDO_TASK } from "./model/step";
import { transactionOfStep } from "./run/inside-step";
import { stepsApi } from "./run/steps-api";
import { StepTurn } from "./run/turn";
import { workerHost } from "./run/worker-host";

const apis = new WeakMap<JobContext, Steps>();

/** The turn begins with the first step, so a job that only reads `ctx.step` pays nothing. */
function stepsOf(ctx: JobContext): Steps {
  let turn: StepTurn | undefined;
  const steps = stepsApi((asked) => {
    const begun = (turn ??= new StepTurn(workerHost(ctx)));
    Context.attemptOf(ctx).conclude ??= (outcome): Promise<unknown> => begun.conclude(outcome);
    return begun.call(asked);
  });
  apis.set(ctx, steps);
  return steps;
}

export const worker: WorkerPart = {
  context: {
    step: (ctx) => apis.get(ctx) ?? stepsOf(ctx),
    send: (ctx) => (key, data, options) =>
      sendMessage(options?.tx ?? transactionOfStep() ?? ctx.sql, key, data),
  },
  tasks: { [UNDO_TASK]: async (...job) => (await import("./undo/run-undo")).runUndo(...job) },
};
