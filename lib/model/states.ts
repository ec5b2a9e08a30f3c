export const LIVE_STATES = ["scheduled", "ready", "prefetched", "running", "parked"] as const;
export const FINISHED_STATES = ["completed", "failed", "killed", "cancelled"] as const;
export const JOB_STATES = [...LIVE_STATES, ...FINISHED_STATES] as const;

export type LiveState = (typeof LIVE_STATES)[number];
export type FinishedState = (typeof FINISHED_STATES)[number];
export type JobState = (typeof JOB_STATES)[number];

export function isFinished(state: JobState): state is FinishedState {
  return (FINISHED_STATES as readonly string[]).includes(state);
}

/**
 * How an attempt ended. Only `failed` and `timeout` always spend a retry.
 * - `lost`: its node's lease ran out.
 * - `interrupted`: the engine ended it (shutdown, restart, an outage, a kill of its neighbour).
 * - `continued`: the handler ended its turn and not the job: a hand-off, a snooze, a wait or a fan-out.
 */
export const ATTEMPT_OUTCOMES = [
  "completed",
  "failed",
  "timeout",
  "killed",
  "lost",
  "interrupted",
  "continued",
] as const;
export type AttemptOutcome = (typeof ATTEMPT_OUTCOMES)[number];

export const WAIT_REASONS = [
  "not-due",
  "debounced",
  "backoff",
  "paused",
  "no-node",
  "pool-full",
  "prefetched",
  "queue-limit",
  "task-limit",
  "key-limit",
  "rate-limit",
  "global-limit",
  "held",
  "unwritable",
  "work-items",
  "callback",
  "sleep",
  "message",
  "child-job",
  "undo",
] as const;
export type WaitReason = (typeof WAIT_REASONS)[number];

/** `stopping` is a shutdown under way; `draining` becomes `drained` when the last job ends. */
export const NODE_STATES = ["running", "paused", "draining", "drained", "stopping", "lost"] as const;
export type NodeState = (typeof NODE_STATES)[number];

/** A `held` rule still fires, and its jobs wait. An `inactive` one does not fire. */
export const RULE_STATES = ["active", "held", "inactive"] as const;
export type RuleState = (typeof RULE_STATES)[number];

/** Which setting of `retention` a finished job is kept by. */
export const RETENTION_CLASSES = ["completed", "failed", "deliveries"] as const;
export type RetentionClass = (typeof RETENTION_CLASSES)[number];
