/** The payload of a stage. `previous` is the result of the stage before, and null at the first. */
export interface WorkItem<Target = unknown, Input = unknown, Previous = unknown> {
  target: Target;
  input: Input;
  previous: Previous;
}

/** Of targets. It is the result of a job that has fanned out. */
export interface FanOutCounts {
  total: number;
  completed: number;
  failed: number;
  cancelled: number;
}

/** The payload of an `onSettled` task. Pass `jobId` to `ctx.results`. */
export interface Settled<Input = unknown> extends FanOutCounts {
  jobId: string;
  state: "completed" | "failed";
  input: Input;
}

export interface TargetResult<Target = unknown, Result = unknown> {
  /** Its place in `targets`, from 0. */
  position: number;
  target: Target;
  state: "pending" | "completed" | "failed" | "cancelled";
  /** The last stage that has ended, from 0, and its job. Null if none has. */
  stage: number | null;
  jobId: string | null;
  /** What the last stage returned, if the target completed. */
  result: Result | null;
  /** The error's name and the start of its message. */
  error: string | null;
}

export type ReadResults = <Target = unknown, Result = unknown>(
  jobId: string,
  options?: { state?: "completed" | "failed" },
) => AsyncIterable<TargetResult<Target, Result>>;

/** `stopping`: too many targets have failed, or the parent was ended, and some items are still on their way out. */
export type FanOutState = "running" | "stopping" | "settled";

/** How many targets have passed and failed one stage, in each band of positions. */
export interface StageCounts {
  passed: number[];
  failed: number[];
}

const MOST_BANDS = 50;

/** How many neighbouring targets share a count, so that the picture of a fan-out has one size however large it is. */
export function bandSize(total: number): number {
  return Math.max(1, Math.ceil(total / MOST_BANDS));
}

export function emptyStageCounts(total: number, stages: number): StageCounts[] {
  const zeros = (): number[] => Array.from({ length: Math.ceil(total / bandSize(total)) }, () => 0);
  return Array.from({ length: stages }, () => ({ passed: zeros(), failed: zeros() }));
}
