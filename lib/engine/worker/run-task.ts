import { errorCode, isCutOff } from "../../../db/faults";
import {
  isPermanentError,
  isSignalboxError,
  messageOf,
  retryAfterMs,
  SignalboxError,
} from "../../model/errors";
import { isBuiltInTask } from "../../model/jobs/built-in";
import { checkPayload } from "../../model/jobs/check-payload";
import type { JobError } from "../../model/jobs/evidence";
import type { JobContext } from "../../model/jobs/task";
import { isContinuation, unreturnedTurn } from "../../model/jobs/turn";
import { toJsonText } from "../../model/text/json-text";
import type { Ending, JobOrder } from "../protocol/worker-protocol";
import { Context } from "./context";
import { describeError } from "./describe-error";
import type { EndTurn } from "./end-turn";
import { enqueuesUnsent } from "./enqueue-on-demand";
import { Ended } from "./turn-control";
import { type Around, type Handler } from "./worker-part";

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
  const attempt = Context.attemptOf(ctx);
  let value: unknown;
  try {
    // Awaited here, so that this frame and its callers' are in the handler's async stack.
    value = await attempt.follow(handler.run(payload, ctx));
  } catch (thrown) {
    if (attempt.conclude) return await attempt.conclude({ thrown });
    throw thrown;
  }
  if (attempt.conclude) value = await attempt.conclude({ value });
  const asked = value === undefined ? Context.askedOf(ctx) : undefined;
  if (asked === undefined) return value;
  throw refusal("InvalidTurnError", unreturnedTurn(asked));
}

function toEnding(value: unknown, ctx: JobContext): Ending {
  if (value === undefined) return {};
  const { exactResult } = Context.attemptOf(ctx);
  if (exactResult?.value === value) return { result: exactResult.text };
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

export function toFailure(thrown: unknown, task: string): Ending & { error: JobError } {
  const error = describeError(thrown);
  if (isPermanentError(thrown) || REFUSED in Object(thrown)) return { error, permanent: true };
  if (lostDatabase(thrown, task)) return { error, cutOff: true };
  return { error, retryAfterMs: retryAfterMs(thrown) };
}

/** Runs one job to its end, and never throws. */
export async function runTask(
  handler: Handler,
  order: JobOrder,
  ctx: JobContext,
  { around, endTurn }: { around: Around; endTurn: EndTurn },
): Promise<Ending> {
  try {
    const value = await around(order, ctx, () => callHandler(handler, order, ctx), handler);
    if (!isContinuation(value)) return toEnding(value, ctx);
    const turn = await endTurn(value.request, order, ctx).catch((error: unknown) => {
      throw isSignalboxError(error) ? refusal("InvalidTurnError", error) : error;
    });
    return { turn };
  } catch (thrown) {
    return thrown instanceof Ended ? thrown.ending : toFailure(thrown, order.task);
  } finally {
    const unsent = enqueuesUnsent();
    if (unsent) await unsent;
  }
}
