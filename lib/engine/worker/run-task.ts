import { errorCode, isCutOff } from "../../../db/faults";
import {
  isPermanentError,
  isRetryAfterError,
  isSignalboxError,
  messageOf,
  SignalboxError,
} from "../../model/errors";
import { isBuiltInTask } from "../../model/jobs/built-in";
import { checkPayload } from "../../model/jobs/check-payload";
import type { AnyTask, JobContext } from "../../model/jobs/task";
import { isContinuation, unreturnedTurn } from "../../model/jobs/turn";
import { toJsonText } from "../../model/text/json-text";
import type { Ending, JobOrder } from "../protocol/worker-protocol";
import { Context } from "./context";
import { describeError } from "./describe-error";
import type { EndTurn } from "./end-turn";
import { enqueuesUnsent } from "./enqueue-on-demand";
import type { Around } from "./worker-part";

export type Handler = Pick<AnyTask, "payload" | "run" | "timeout">;

const LONGEST_RETRY_AFTER_MS = 30 * 86_400_000;

/** A fault that no retry can mend. Its stack would show only our own code, so it has none. */
function refusal(name: string, cause: unknown): Error {
  return Object.assign(new Error(messageOf(cause)), { name, stack: "", [REFUSED]: true });
}
const REFUSED = Symbol("refused");

async function callHandler(handler: Handler, order: JobOrder, ctx: JobContext): Promise<unknown> {
  let { payload } = order;
  if (handler.payload) {
    payload = await checkPayload(handler.payload, payload).catch((error: unknown) => {
      throw refusal("InvalidPayloadError", error);
    });
  }
  // Awaited here, so that this frame and its callers' are in the handler's async stack.
  const value = await handler.run(payload, ctx);
  const asked = value === undefined ? Context.askedOf(ctx) : undefined;
  if (asked === undefined) return value;
  throw refusal("InvalidTurnError", unreturnedTurn(asked));
}

function toEnding(value: unknown): Ending {
  if (value === undefined) return {};
  try {
    return { result: toJsonText(value, "result", false) };
  } catch (error) {
    throw refusal("InvalidResultError", error);
  }
}

/** A handler's other sockets fail with the same system codes, but with no query. */
function lostDatabase(thrown: unknown, task: string): boolean {
  // A built-in task may have put the fault in words of its own.
  if (isBuiltInTask(task) && thrown instanceof SignalboxError) return isCutOff(thrown.cause);
  return isCutOff(thrown) && (errorCode(thrown) === "CONNECTION_CLOSED" || "query" in Object(thrown));
}

/** Runs one job to its end, and never throws. */
export async function runTask(
  handler: Handler,
  order: JobOrder,
  ctx: JobContext,
  { around, endTurn }: { around: Around; endTurn: EndTurn },
): Promise<Ending> {
  try {
    const value = await around(order, ctx, () => callHandler(handler, order, ctx));
    if (!isContinuation(value)) return toEnding(value);
    const turn = await endTurn(value.request, order, ctx).catch((error: unknown) => {
      throw isSignalboxError(error) ? refusal("InvalidTurnError", error) : error;
    });
    return { turn };
  } catch (thrown) {
    const error = describeError(thrown);
    if (isPermanentError(thrown) || REFUSED in Object(thrown)) return { error, permanent: true };
    if (lostDatabase(thrown, order.task)) return { error, cutOff: true };
    if (!isRetryAfterError(thrown) || !(thrown.delayMs >= 0)) return { error };
    return { error, retryAfterMs: Math.min(thrown.delayMs, LONGEST_RETRY_AFTER_MS) };
  } finally {
    const unsent = enqueuesUnsent();
    if (unsent) await unsent;
  }
}
