import type { JobError, Progress, Stack } from "../../../model/jobs/evidence";
import type { DatabaseClock } from "../../../runtime/clock";
import type { WorkerMessage } from "../../protocol/worker-protocol";
import type { ClaimedJob } from "../../store";
import { AttemptLog } from "./attempt-log";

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
  /** Infinite unless its task is known to be quick. */
  expectedMs: number;
  /** The node's reckoning, set once it is looked at as running. The worker reports the exact time at the end. */
  startedAt?: number;
  /** Set when it leaves its worker with an outcome. */
  endedAt?: number;
  /** It has been counted against its task's batches already. */
  slow?: boolean;
  /** When it ended, its worker had another job to start. */
  followed?: boolean;
  log?: AttemptLog;
  progress?: Progress;
  /** For a write: the sync rules that it has run, in order. */
  rules?: RuleRun[];
  /** The steps that it is running, oldest first, each with its own timeout. */
  steps?: Map<string, { from: number; timeoutMs?: number }>;
  passed?: PassedSteps;
  /** The database shows it as running since this write. */
  writtenAt?: number;
  logChanged?: boolean;
  progressChanged?: boolean;
  /** Set from when the engine starts to end it. It holds unless the handler turns out to have finished first. */
  verdict?: Verdict;
  /** Called when its handler has returned. */
  onReturn?: () => void;
}

/** The steps that an attempt has finished, by the patterns of their names, and the name of its job's latest. */
export interface PassedSteps {
  patterns: Set<string>;
  last?: string;
}

/** One sync rule's run in a write. Times are monotonic. */
export interface RuleRun {
  rule: string;
  task: string;
  from: number;
  /** Unset while it runs, and if it threw or was ended. */
  to?: number;
}

export type RunningAssignment = Assignment & { startedAt: number };

/** Answers what a worker asks of a feature. `assignment` is missing if the job has left the worker. */
export type Answer = (body: never, assignment: Assignment | undefined) => unknown;

export function interrupted(why: string): Verdict {
  return {
    outcome: "interrupted",
    error: { name: "InterruptedError", message: `${why}. No retry was spent` },
  };
}

export const WEDGED = interrupted("Its worker was held by code that an earlier job left running");

/** Keeps what a running handler has logged, or said of its progress, until it is written. */
export function keepNote(
  assignment: Assignment,
  note: Extract<WorkerMessage, { type: "log" | "progress" }>,
  clock: DatabaseClock,
): void {
  if (note.type === "log") {
    const lines = note.lines.map((line) => ({ ...line, at: clock.iso(line.at) }));
    (assignment.log ??= new AttemptLog()).add(lines, note.cut);
    assignment.logChanged = true;
  } else {
    assignment.progress = { percent: note.percent, message: note.message, at: clock.iso(note.at) };
    assignment.progressChanged = true;
  }
}
