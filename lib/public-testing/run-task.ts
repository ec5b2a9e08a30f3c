import { randomUUID } from "node:crypto";
import { runForTest } from "../features/http-tasks";
import type { FakeStep } from "../features/steps/model/fake-step";
import { DEFAULT_RETRIES } from "../model/config/settings";
import { checkPayload } from "../model/jobs/check-payload";
import type { Continuation, HttpTask, Task, TurnRequest } from "../model/jobs/task";
import { isContinuation, unreturnedTurn } from "../model/jobs/turn";
import { toJsonText } from "../model/text/json-text";
import type { FakeOptions, Recorded } from "./fake-types";
import { makeContext, throughJson } from "./make-context";

export interface TaskRun<Result> extends Omit<Recorded, "turns"> {
  /** Undefined if the handler has ended its turn instead. */
  result: Exclude<Result, Continuation> | undefined;
  /** The `snooze`, `handOff`, `waitFor` or `fanOut` that it has returned. */
  turn: TurnRequest | undefined;
  /** In order of start. */
  steps: FakeStep[];
  /** With `reject: false`, what the handler has thrown. */
  error: unknown;
}

export interface RunOptions extends FakeOptions {
  /** With false, a failure is returned as `error`, so that a test can see what was done and undone. */
  reject?: boolean;
}

/**
 * Runs a handler once, in this process, with a fake `ctx`. It rejects with whatever the handler throws, after the undos of
 * its steps have run. For a task with `http` it makes the real request.
 */
export async function runTask<Payload, Result, Input>(
  task: Task<Payload, Result, string, Input> | HttpTask<Input>,
  input?: NoInfer<Input>,
  options: RunOptions = {},
): Promise<TaskRun<Awaited<Result>>> {
  const job = { task: task.name, queue: task.queue ?? "default", ...options.job };
  const { ctx, fakeSteps, turns, ...recorded } = makeContext(
    { ...options, job },
    task.retries ?? DEFAULT_RETRIES,
  );
  const sent = throughJson(input === undefined ? {} : input, "payload");
  const payload = task.payload ? await checkPayload(task.payload, sent) : sent;
  // Unless a test names the job, a service must not take one call for a repeat of another.
  const origin = options.job?.id ?? randomUUID();
  const run = async (): Promise<unknown> =>
    task.http
      ? runForTest(task.http, ctx, { payload: JSON.stringify(sent), origin })
      : task.run(payload as Payload, ctx);
  const outcome = await run().then(
    (value) => ({ value }),
    (thrown: unknown) => ({ thrown }),
  );
  let [value, error]: unknown[] = [];
  try {
    value = await fakeSteps.conclude(outcome);
  } catch (thrown) {
    if (options.reject !== false) throw thrown;
    error = thrown;
  }
  const seen = { ...recorded, steps: fakeSteps.list(), error };
  if (isContinuation(value)) return { ...seen, result: undefined, turn: value.request };

  const asked = turns.at(-1);
  if (value === undefined && error === undefined && asked) throw new Error(unreturnedTurn(asked.call));
  if (value !== undefined) toJsonText(value, "result", false);
  return { ...seen, result: value as Exclude<Awaited<Result>, Continuation>, turn: undefined };
}
