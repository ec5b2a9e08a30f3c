import { transaction } from "../../../db/connection";
import { readState } from "../../engine/store";
import { idParamsSchema, pageOf } from "../../model/api/common";
import { SignalboxError } from "../../model/errors";
import { isFinished } from "../../model/states";
import { roundedNumberFault } from "../../model/text/json-text";
import { route } from "../../server/route";
import { jobIdSchema } from "../jobs/model/jobs";
import { listSteps } from "./list-steps";
import { listMessages } from "./messages/list-messages";
import { sendMessage } from "./messages/send-message";
import {
  endWaitSchema,
  messageQuerySchema,
  messageReceiptSchema,
  messageRequestSchema,
  messageSchema,
  stepQuerySchema,
  stepSchema,
  undoPreviewSchema,
} from "./model/api";
import { previewUndo } from "./undo/preview-undo";
import { startUndos } from "./undo/start-undo";
import { endWait } from "./waits/end-wait";

export const routes = [
  route({
    method: "GET",
    path: "/jobs/:id/steps",
    summary: "List a job's steps",
    description:
      "They are in order of start. A result past 64 KiB, or past the first MiB of a page, has `resultOmitted`. " +
      "Ask for it by `name`.",
    role: "viewer",
    params: idParamsSchema,
    query: stepQuerySchema,
    reply: pageOf(stepSchema),
    handle: ({ sql, params, query }) => listSteps(sql, params.id, query),
  }),
  route({
    method: "POST",
    path: "/jobs/:id/end-wait",
    summary: "End a step's sleep, answer its wait for a message, or retry it now",
    role: "operator",
    audit: "job.end-wait",
    params: idParamsSchema,
    body: endWaitSchema,
    reply: jobIdSchema,
    handle: ({ sql, params: { id }, body, actor, audit }) =>
      transaction(sql, async (tx) => {
        const { kind, state } = await endWait(tx, id, body, actor);
        const answer = body.timedOut ? "Timed out the wait" : "Answered the wait";
        const did =
          state === "retrying" ? "Started the retry" : kind === "sleep" ? "Ended the sleep" : answer;
        await audit(tx, { detail: { step: body.step, message: `${did} of step "${body.step}".` } });
        return { id };
      }),
  }),
  route({
    method: "GET",
    path: "/jobs/:id/undo",
    summary: "Preview the undo of a job's steps",
    role: "viewer",
    params: idParamsSchema,
    reply: undoPreviewSchema,
    handle: ({ sql, params }) => previewUndo(sql, params.id),
  }),
  route({
    method: "POST",
    path: "/jobs/:id/undo",
    summary: "Undo the steps of a finished job",
    description: "The reply has the `id` of the job that runs the undo.",
    role: "operator",
    audit: "job.undo",
    params: idParamsSchema,
    reply: jobIdSchema,
    handle: ({ sql, params: { id }, audit }) =>
      transaction(sql, async (tx) => {
        const state = await readState(tx, id);
        if (!isFinished(state))
          throw new SignalboxError(
            "conflict",
            `Job ${id} is ${state}. Kill or cancel it with its undo instead.`,
          );
        const undoId = (await startUndos(tx, [id])).get(id);
        if (!undoId)
          throw new SignalboxError(
            "conflict",
            `Job ${id} was not undone. ${(await previewUndo(tx, id)).message}`,
          );
        await audit(tx, { detail: { undoId } });
        return { id: undoId };
      }),
  }),
  route({
    method: "POST",
    path: "/messages",
    summary: "Send a message to whichever job waits for its key",
    role: "enqueue",
    audit: "message.send",
    body: messageRequestSchema,
    reply: messageReceiptSchema,
    status: 201,
    handle: ({ sql, body: { key, data }, bytes, audit }) =>
      transaction(sql, async (tx) => {
        const rounded = roundedNumberFault(bytes.toString());
        if (rounded) throw new SignalboxError("invalid", `data ${rounded}`);
        const id = await sendMessage(tx, key, data);
        await audit(tx, { target: id, detail: { key } });
        return { id };
      }),
  }),
  route({
    method: "GET",
    path: "/messages",
    summary: "List the messages that no job has taken",
    description: "The newest comes first.",
    role: "viewer",
    query: messageQuerySchema,
    reply: pageOf(messageSchema),
    handle: ({ sql, query }) => listMessages(sql, query),
  }),
];
