import type { JobOrder } from "../../../engine/protocol/worker-protocol";
import { Context } from "../../../engine/worker/context";
import type { HandlerOutcome } from "../../../engine/worker/turn-control";
import type { WorkerContext } from "../../../engine/worker/worker-part";
import { PermanentError } from "../../../model/errors";
import type { JobContext } from "../../../model/jobs/task";
import { StepTurn } from "../run/turn";
import { workerHost } from "../run/worker-host";
import { findUndos } from "./find-undos";
import { toUndo, undoSteps } from "./undo-steps";

/** The handler of the built-in task that undoes a job's steps. */
export async function runUndo(
  { payload }: JobOrder,
  ctx: JobContext,
  worker: WorkerContext,
): Promise<unknown> {
  const host = workerHost(ctx, String(Object(payload).jobId));
  const opened = await host.journal.open();
  if ("refused" in opened) throw new PermanentError(opened.refused);
  if (opened.isForOthers) return ctx.snooze(100 + Math.random() * 400);
  const { undone, mustWait } = opened;
  const found =
    undone && !mustWait ? await findUndos(opened.steps, { undone, host, ctx, worker }) : new Map();
  // Only the undos are replayed from here on.
  const steps = opened.steps.map((record) =>
    record.kind === "undo" ? record : { ...record, state: "pending" as const },
  );
  const turn = new StepTurn(host, Promise.resolve({ ...opened, lingerMs: 0, steps }));
  let outcome: HandlerOutcome;
  try {
    outcome = {
      value: await Context.attemptOf(ctx).follow(undoSteps(turn, toUndo(opened.steps), found, opened)),
    };
  } catch (thrown) {
    outcome = { thrown };
  }
  return turn.conclude(outcome);
}
