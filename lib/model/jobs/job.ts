import type { AttemptOutcome, JobState, WaitReason } from "../states";
import type { JobError, LogLine, Progress, Stack } from "./evidence";
import type { LateFault } from "./late-fault";

export interface WaitingFor {
  reason: WaitReason;
  /** A sentence with the figures. */
  message: string;
  /** What holds the job, for a link. */
  cause: { kind: "queue" | "task" | "pool" | "rule" | "node" | "job" | "engine"; name: string } | null;
}

export interface Attempt {
  /** As `ctx.job.attempt` had it. An attempt that does not count shares its number with the next. */
  number: number;
  task: string;
  node: string;
  worker: string | null;
  startedAt: string;
  /** Null, like `outcome`, while it runs. */
  finishedAt: string | null;
  outcome: AttemptOutcome | null;
  error: JobError | null;
  /** Where the handler was when it was killed or timed out. `frames` repeats the stack's. */
  stack: Stack | null;
  frames: Stack["frames"] | null;
  logs: LogLine[];
}

export interface Job<Payload = unknown, Result = unknown> {
  id: string;
  name: string;
  task: string;
  /** The task that a live job has gone on as, such as the sending of a report. */
  step: string | null;
  queue: string;
  state: JobState;
  priority: number;
  key: string | null;
  rule: string | null;
  deliveryId: string | null;
  parentId: string | null;
  rerunOf: string | null;
  rerunId: string | null;
  createdAt: string;
  runAt: string;
  finishedAt: string | null;
  /** The node that holds it, or that ended it. */
  node: string | null;
  /** Set between a request to kill or cancel and the job's end. */
  stop: "kill" | "cancel" | null;
  /** Who killed or cancelled it, or has asked to. */
  stopBy: string | null;
  payload: Payload;
  result: Result | null;
  /** Why it failed, or why its last attempt did. */
  error: JobError | null;
  progress: Progress | null;
  waitingFor: WaitingFor | null;
  /** Whether it has fanned out. */
  fannedOut: boolean;
  /** Oldest first, the running one included. Of a long list, the latest 100. */
  attempts: Attempt[];
  /** Faults of code that its attempts left running. Oldest first, and the latest 20. */
  lateFaults: LateFault[];
}
