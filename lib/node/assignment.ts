import type { ClaimedJob } from "../jobs/claim";
import type { JobError, Progress, Stack } from "../model/evidence";
import type { AttemptLog } from "./attempt-log";
import type { RuleRun } from "./rule-runs";

/** Why the engine is ending an attempt, or what ended its worker. */
export interface Verdict {
  outcome: "killed" | "timeout" | "interrupted" | "failed" | "lost";
  error: JobError;
  stack?: Stack;
}

/** A job on a worker. Times are monotonic. */
export interface Assignment {
  job: ClaimedJob;
  seq: number;
  givenAt: number;
  /** The node's reckoning, set once it is looked at as running. The worker reports the exact time at the end. */
  startedAt?: number;
  log?: AttemptLog;
  progress?: Progress;
  /** For a write: the sync rules that it has run, in order. */
  rules?: RuleRun[];
  /** The database shows it as running since this write. */
  writtenAt?: number;
  logChanged?: boolean;
  progressChanged?: boolean;
  /** Set from when the engine starts to end it. It holds unless the handler turns out to have finished first. */
  verdict?: Verdict;
  /** Called when its handler has returned. */
  onReturn?: () => void;
}

export type RunningAssignment = Assignment & { startedAt: number };

export function interrupted(why: string): Verdict {
  return {
    outcome: "interrupted",
    error: { name: "InterruptedError", message: `${why}. No retry was spent` },
  };
}

export const WEDGED = interrupted("Its worker was held by code that an earlier job left running");
