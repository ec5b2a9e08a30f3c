import type { JobError, LogLine, Progress, Stack } from "../../../model/jobs/evidence";
import type { Turn } from "../../../model/jobs/turn";
import type { AttemptOutcome } from "../../../model/states";

/** What is known of an attempt that has ended. Times are milliseconds since 1970 on the database's clock. */
export interface EndedAttempt {
  outcome: AttemptOutcome;
  node: string;
  release: string;
  worker: string | null;
  startedAt: number;
  finishedAt: number;
  /** JSON text. */
  result?: string;
  error?: JobError;
  stack?: Stack;
  log?: LogLine[];
  progress?: Progress;
  /** For a write: the sync rule that it ended in, or else the last that it ran. Empty for none. */
  rule?: string;
}

/** What becomes of the job. A stored request to kill or cancel it overrules all but `finish`. */
export type Next =
  | { kind: "finish"; state: "completed" | "failed" | "killed" }
  | { kind: "retry"; delayMs: number }
  /** Back to its queue with no retry spent. */
  | { kind: "release"; delayMs?: number }
  | Turn;

/** The end of one claim on one job. */
export interface Outcome {
  jobId: string;
  claim: string;
  /** Null if the job never started. */
  attempt: EndedAttempt | null;
  next: Next;
  /** No feature owns the job, so its end needs no transaction. */
  alone?: boolean;
  /** As its `ClaimedJob` has it. */
  batch?: string;
}

/** Whether the attempt takes a number, so that the next one has a higher `ctx.job.attempt`. */
export function counts(attempt: EndedAttempt | null): boolean {
  return attempt !== null && attempt.outcome !== "interrupted" && attempt.outcome !== "continued";
}

export function jsonOrNull(value: unknown): string | null {
  return value === undefined ? null : JSON.stringify(value);
}
