export const STEP_KINDS = ["step", "sql", "sleep", "receive", "job", "undo"] as const;
export type StepKind = (typeof STEP_KINDS)[number];

/**
 * - `pending`: a rerun, or the next attempt, has yet to reach it.
 * - `retrying`: it has failed, and waits for one of its own retries.
 * - `cancelled`: the job ended, or went another way, before it did.
 */
export const STEP_STATES = [
  "pending",
  "running",
  "waiting",
  "retrying",
  "completed",
  "failed",
  "cancelled",
] as const;
export type StepState = (typeof STEP_STATES)[number];

/** The built-in task that undoes the steps of its parent job. */
export const UNDO_TASK = "signalbox.undo";

/** A step's undo is stored as a step too, under this and its name. */
export const UNDO_PREFIX = "undo:";

/** Of the error of an undo that a replay has not found. */
export const UNDO_NOT_FOUND = "UndoNotFoundError";

/** `failed` raises a finding, until the undo is retried, the job is rerun, or an operator calls it `settled`. */
export const UNDO_STATES = ["under-way", "done", "failed", "settled"] as const;
export type UndoState = (typeof UNDO_STATES)[number];
