import { CONTINUATION, type Continuation, type TurnRequest } from "./task";

// A handler that returns a continuation ends its turn and not its job. The worker checks what it asks for, stores
// what is too large for a report, and tells the node a `Turn`.

export function continuation(request: TurnRequest): Continuation {
  return { [CONTINUATION]: true, request };
}

/** Has the job go on under the same id as another task, in that task's queue. For `forOwner`, see `Turn`. */
export function continueAs(task: string, forOwner?: string): Continuation {
  return continuation({ call: "continueAs", task, forOwner });
}

export function isContinuation(value: unknown): value is Continuation {
  return typeof value === "object" && value !== null && CONTINUATION in value;
}

export function unreturnedTurn(call: string): string {
  return `ctx.${call} does nothing unless the handler returns it: write "return ctx.${call}(…)"`;
}

/** How a job goes on after a turn. */
export type Turn =
  /**
   * With fresh retries. `payload` is JSON text; without one, the job keeps its own. `forOwner` is a few kilobytes for the
   * `requeued` hook of the job's owner, and is not stored with the job.
   */
  | { kind: "continue"; task: string; queue?: string; payload?: string; forOwner?: string }
  | { kind: "snooze"; delayMs: number }
  /** `on` is the id of the callback, or of the staged fan-out. */
  | { kind: "callback"; on: string; timeoutMs: number }
  | { kind: "work-items"; on: string }
  /** `on` is the job whose steps it waits in, and `delayMs` the time until the first of them is due. */
  | { kind: "steps"; on: string; delayMs?: number; recheck?: boolean };
