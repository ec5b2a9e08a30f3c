import type { CallerTransaction } from "../../model/jobs/task";
import type { Ending } from "../protocol/worker-protocol";

export type HandlerOutcome = { value: unknown } | { thrown: unknown };

/** Thrown past the features' wrappers, it ends the attempt just so. */
export class Ended {
  constructor(readonly ending: Ending) {}
}

/** What a feature needs of an attempt, to run parts of its handler as steps. */
export interface TurnControl {
  /** Set it to have the last word on the handler's outcome. It gives the result, or throws. */
  conclude: ((outcome: HandlerOutcome) => Promise<unknown>) | undefined;
  /** Whether the handler is waiting for `ctx.sql` or in `ctx.sleep`. */
  readonly isBusy: boolean;
  /** Whether its worker is soon to be ended, so that it should go on in another. */
  readonly isRetiring: boolean;
  /** Set it to give the transaction that `ctx.enqueue` is to use, if the calling code is in one. */
  transactionInForce: (() => CallerTransaction | undefined) | undefined;
  /** Whether the node has asked it to stop. Unlike `ctx.signal`, this does not pass for the handler's use of that. */
  readonly aborted: boolean;
  /** Goes on to `conclude`, and leaves the handler where it waits: no `catch` or `finally` runs. Returns its promise. */
  abandonHandler(): PromiseLike<unknown> | undefined;
  /** Runs `work` so that a live stack tells it from the job's other code. `code` is the user's function. */
  asStep<T>(name: string, code: unknown, work: () => T | PromiseLike<T>): Promise<T>;
}
