import * as z from "zod";
import type { JobContext, TurnRequest } from "../../model/jobs/task";
import type { Turn } from "../../model/jobs/turn";
import { ASYNC } from "../../model/nodes/pools";
import { toJsonText } from "../../model/text/json-text";
import { didYouMean } from "../../model/text/suggest";
import { durationMs, strictObject, validate } from "../../model/validate";
import type { JobOrder } from "../protocol/worker-protocol";
import { findAwaitable } from "../store";
import type { WorkerPart } from "./worker-part";

/** Checks what a handler has asked for, and stores what the node need not hear. A `SignalboxError` is a refusal. */
export type EndTurn = (request: TurnRequest, order: JobOrder, ctx: JobContext) => Promise<Turn>;

function knownTask(names: readonly string[]): z.ZodType<string> {
  return z.preprocess(
    (task) => (typeof task === "object" && task !== null && "name" in task ? task.name : task),
    z.string({ error: "expected a task or its name" }).refine((name) => names.includes(name), {
      error: ({ input }) =>
        `no task is named "${String(input).slice(0, 200)}".${didYouMean(String(input), [...names])}`,
    }),
  );
}

export function createEndTurn(taskNames: readonly string[], features: readonly WorkerPart[]): EndTurn {
  const taskSchema = knownTask(taskNames);
  const snoozeSchema = durationMs(0, "3650d");
  const callbackError = "expected what `await ctx.callback()` gives";
  const callbackSchema = z.object({ token: z.string({ error: callbackError }) }, { error: callbackError });
  const waitSchema = strictObject({ timeout: durationMs(1, "3650d") }).prefault({} as never);

  return async (request, order, ctx) => {
    switch (request.call) {
      case "continueAs":
        return { kind: "continue", task: request.task, forOwner: request.forOwner };
      case "handOff":
        return {
          kind: "continue",
          task: validate(taskSchema, request.task, "ctx.handOff"),
          queue: ASYNC,
          payload: toJsonText(request.payload, "ctx.handOff: payload", true),
        };
      case "snooze":
        return { kind: "snooze", delayMs: validate(snoozeSchema, request.duration, "ctx.snooze") };
      case "waitFor": {
        const { token } = validate(callbackSchema, request.callback, "ctx.waitFor: callback");
        const { timeout } = validate(waitSchema, request.options, "ctx.waitFor");
        return { kind: "callback", on: await findAwaitable(ctx.sql, order.id, token), timeoutMs: timeout };
      }
    }
    for (const feature of features) {
      const turn = await feature.endTurn?.(request, { order, ctx, taskSchema });
      if (turn) return turn;
    }
    throw new TypeError(`No feature offers ctx.${request.call}`);
  };
}
