import { checkPayload } from "../jobs/enqueue-task";
import { isPermanentError, isRetryAfterError, messageOf } from "../model/errors";
import { toJsonText } from "../model/json-text";
import { isContinuation, type AnyTask, type JobContext } from "../model/task";
import type { Ending, JobOrder } from "../model/worker-protocol";
import { describeError } from "./describe-error";

export type Handler = Pick<AnyTask, "payload" | "run">;

/** How features take part in a job: `run` checks the payload and calls the task's own handler. */
export type Around = (order: JobOrder, ctx: JobContext, run: () => Promise<unknown>) => Promise<unknown>;

const LONGEST_RETRY_AFTER_MS = 30 * 86_400_000;

/** A fault that no retry can mend. Its stack would show only our own code, so it has none. */
function refusal(name: string, cause: unknown): Error {
  return Object.assign(new Error(messageOf(cause)), { name, stack: "", [REFUSED]: true });
}
const REFUSED = Symbol("refused");

async function callHandler(handler: Handler, order: JobOrder, ctx: JobContext): Promise<unknown> {
  let payload: unknown = JSON.parse(order.payload);
  if (handler.payload) {
    payload = await checkPayload(handler.payload, payload).catch((error: unknown) => {
      throw refusal("InvalidPayloadError", error);
    });
  }
  // Awaited here, so that this frame and its callers' are in the handler's async stack.
  return await handler.run(payload, ctx);
}

function toEnding(value: unknown): Ending {
  if (value === undefined) return {};
  if (isContinuation(value)) return { continueAs: value.task };
  try {
    return { result: toJsonText(value, "result", false) };
  } catch (error) {
    throw refusal("InvalidResultError", error);
  }
}

/** Runs one job to its end, and never throws. */
export async function runTask(
  handler: Handler,
  order: JobOrder,
  ctx: JobContext,
  around: Around,
): Promise<Ending> {
  try {
    return toEnding(await around(order, ctx, () => callHandler(handler, order, ctx)));
  } catch (thrown) {
    const error = describeError(thrown);
    if (isPermanentError(thrown) || REFUSED in Object(thrown)) return { error, permanent: true };
    if (!isRetryAfterError(thrown) || !(thrown.delayMs >= 0)) return { error };
    return { error, retryAfterMs: Math.min(thrown.delayMs, LONGEST_RETRY_AFTER_MS) };
  }
}
