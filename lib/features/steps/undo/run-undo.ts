import type { JobOrder } from "../../../engine/protocol/worker-protocol";
import { Context } from "../../../engine/worker/context";
import type { HandlerOutcome } from "../../../engine/worker/turn-control";
import type { WorkerContext } from "../../../engine/worker/worker-part";
import { PermanentError } from "../../../model/errors";
import { checkPayload } from "../../../model/jobs/check-payload";
import type { JobContext } from "../../../model/jobs/task";
import { UNDO_RETRIES } from "../model/config";
import type { Opened } from "../model/journal";
import { UNDO_PREFIX } from "../model/step";
import type { Call } from "../run/call";
import type { Host } from "../run/run-state";
import { stepsBehind } from "../run/step-errors";
import { StepTurn } from "../run/turn";
import { workerHost } from "../run/worker-host";
import { Replay } from "./replay";
import { toUndo, undoSteps } from "./undo-steps";

/** The steps that a replay comes to. It runs with the `ctx` of the undo's job, but for what tells the two jobs apart. */
async function findUndos(
  { steps, undone }: Opened,
  host: Host,
  ctx: JobContext,
  { config }: WorkerContext,
): Promise<Map<string, Call>> {
  const records = new Map(steps.map((record) => [record.name, record]));
  const isOpen = (name: string): boolean => records.get(UNDO_PREFIX + name)?.settled == null;
  const wanted = toUndo(steps).flatMap(({ name }) => (isOpen(name) ? name : []));
  if (!undone || wanted.length === 0) return new Map();
  const { job, payload, context } = undone;
  const replay = new Replay(host, records, wanted);
  const own: Record<PropertyKey, unknown> = { ...context, job, step: replay.steps };
  const asBefore = new Proxy(ctx, {
    get: (_ctx, key) => (Object.hasOwn(own, key) ? own[key] : Reflect.get(ctx, key)),
  });
  await replay.follow(async () => {
    const task = config.tasks.find(({ name }) => name === job.task);
    if (!task) throw new Error(`This node's config has no task "${job.task}"`);
    if (payload === null) throw new Error(`Job ${job.id} has passed its retention`);
    const sent: unknown = JSON.parse(payload);
    return task.run((task.payload ? await checkPayload(task.payload, sent) : sent) as never, asBefore);
  });
  const { thrown, calls } = replay;
  if (!thrown || wanted.every((name) => calls.has(name)) || stepsBehind(thrown.error).length > 0)
    return calls;
  // The handler's own code has failed on the way, which may pass.
  if (ctx.job.attempt <= UNDO_RETRIES) throw thrown.error;
  ctx.log.error("The replay of the handler has failed:", thrown.error);
  return calls;
}

/** The handler of the built-in task that undoes a job's steps. */
export async function runUndo(
  { payload }: JobOrder,
  ctx: JobContext,
  worker: WorkerContext,
): Promise<unknown> {
  const host = workerHost(ctx, String(Object(payload).jobId));
  const opened = await host.journal.open();
  if ("refused" in opened) throw new PermanentError(opened.refused);
  const calls = opened.mustWait ? new Map<string, Call>() : await findUndos(opened, host, ctx, worker);
  // Only the undos are replayed from here on.
  const steps = opened.steps.map((record) =>
    record.kind === "undo" ? record : { ...record, state: "pending" as const },
  );
  const turn = new StepTurn(host, Promise.resolve({ ...opened, lingerMs: 0, steps }));
  let outcome: HandlerOutcome;
  try {
    outcome = {
      value: await Context.attemptOf(ctx).follow(undoSteps(turn, toUndo(opened.steps), calls, opened)),
    };
  } catch (thrown) {
    outcome = { thrown };
  }
  return turn.conclude(outcome);
}
