import * as z from "zod";
import { MAX_PAGE_SIZE, numberParam, pageShape, timeSchema } from "../../../model/api/common";
import { jobErrorSchema } from "../../../model/jobs/evidence";
import { nameSchema, strictObject, textSchema } from "../../../model/validate";
import { STEP_KINDS, STEP_STATES, UNDO_STATES } from "./step";

/** An item of GET /jobs/:id/steps. */
export const stepSchema = z.object({
  name: z.string(),
  kind: z.enum(STEP_KINDS),
  state: z.enum([...STEP_STATES, "undone"]),
  result: z.unknown(),
  /** The result is left out, since it is larger than a list holds. Ask for the step by its `name`. */
  resultOmitted: z.boolean(),
  /** Of its last try. */
  error: jobErrorSchema.nullable(),
  tries: z.number(),
  /** Of its first try. Null while it is pending. */
  startedAt: timeSchema.nullable(),
  finishedAt: timeSchema.nullable(),
  /** When its sleep ends, its wait times out or its next try is due. */
  dueAt: timeSchema.nullable(),
  /** Its place in the order of start. */
  position: z.number(),
  /** The steps from this position on began after it had ended. Those before it ran beside it, or earlier. */
  nextPosition: z.number().nullable(),
  /** Of the messages that it waits for. */
  keys: z.array(z.string()).nullable(),
  /** Its child job. */
  jobId: z.string().nullable(),
  hasUndo: z.boolean(),
  /** Of an undo: the step that it undoes. */
  undoes: z.string().nullable(),
  /** The earlier job in which it ran, if this rerun has kept it. */
  keptFrom: z.string().nullable(),
  /** Who ended its wait by hand. */
  endedBy: z.string().nullable(),
});
export type Step = z.infer<typeof stepSchema>;

export const stepQuerySchema = strictObject({
  ...pageShape,
  limit: numberParam(1, MAX_PAGE_SIZE).default(MAX_PAGE_SIZE),
  /** Only this step, with its whole result. */
  name: textSchema.optional(),
});
export type StepQuery = z.output<typeof stepQuerySchema>;

/** POST /jobs/:id/end-wait ends a sleep, starts a step's retry now, or answers a wait for a message. */
export const endWaitSchema = strictObject({
  /** The name of the step that waits. */
  step: textSchema,
  /** The data of the message that answers the wait. No other job can take it. */
  data: z.unknown().optional(),
  /**
   * Which of the wait's keys the message has.
   * @default the first
   */
  key: nameSchema.optional(),
  /** Ends a wait for a message as if it had timed out. */
  timedOut: z.literal(true).optional(),
});
export type EndWait = z.output<typeof endWaitSchema>;

/** GET /jobs/:id/undo: what an undo of a finished job would do, or a kill or a cancel with `undo` of a live one. */
export const undoPreviewSchema = z.object({
  possible: z.boolean(),
  /** What it would do, or why it would be refused. */
  message: z.string(),
  /** The first 100 of the `count` steps that it would undo, in that order. */
  steps: z.array(z.string()),
  count: z.number(),
  /** Unfinished child jobs, at any depth. A kill or a cancel stops them, with or without the undo. */
  children: z.number(),
  /** Of the last undo, if there has been one, and the job that ran it. */
  state: z.enum(UNDO_STATES).nullable(),
  jobId: z.string().nullable(),
});
export type UndoPreview = z.infer<typeof undoPreviewSchema>;

/** POST /messages */
export const messageRequestSchema = strictObject({
  /** The key that a job waits for. */
  key: nameSchema,
  /** Any JSON, which the job receives. */
  data: z.unknown().optional(),
});

export const messageReceiptSchema = z.object({ id: z.string() });

/** An item of GET /messages: one that no job has taken. */
export const messageSchema = z.object({
  id: z.string(),
  key: z.string(),
  /** The start of its JSON text, ending in "…" when cut. */
  dataPreview: z.string(),
  sentAt: timeSchema,
  expiresAt: timeSchema,
});
export type Message = z.infer<typeof messageSchema>;

export const messageQuerySchema = strictObject({
  ...pageShape,
  /** Only messages with this key. */
  key: nameSchema.optional(),
});
export type MessageQuery = z.output<typeof messageQuerySchema>;
