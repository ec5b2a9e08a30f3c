import { checkPayload } from "../model/jobs/check-payload";
import type { Continuation, Task, TurnRequest } from "../model/jobs/task";
import { isContinuation, unreturnedTurn } from "../model/jobs/turn";
import { toJsonText } from "../model/text/json-text";
import { fakeContext, throughJson, type FakeOptions, type Recorded } from "./fake-context";

export interface TaskRun<Result> extends Omit<Recorded, "turns"> {
  /** Undefined if the handler has ended its turn instead. */
  result: Exclude<Result, Continuation> | undefined;
  /** The `snooze`, `handOff`, `waitFor` or `fanOut` that it has returned. */
  turn: TurnRequest | undefined;
}

/** Runs a handler once, in this process, with a fake `ctx`. It rejects with whatever the handler throws. */
export async function runTask<Payload, Result, Input>(
  task: Task<Payload, Result, string, Input>,
  input?: NoInfer<Input>,
  options: FakeOptions = {},
): Promise<TaskRun<Awaited<Result>>> {
  const job = { task: task.name, queue: task.queue ?? "default", ...options.job };
  const { ctx, turns, ...seen } = fakeContext({ ...options, job });
  const sent = throughJson(input === undefined ? {} : input, "payload");
  const payload = task.payload ? await checkPayload(task.payload, sent) : sent;
  const value = await task.run(payload as Payload, ctx);
  if (isContinuation(value)) return { ...seen, result: undefined, turn: value.request };

  const asked = turns.at(-1);
  if (value === undefined && asked) throw new Error(unreturnedTurn(asked.call));
  if (value !== undefined) toJsonText(value, "result", false);
  return { ...seen, result: value as Exclude<Awaited<Result>, Continuation>, turn: undefined };
}
