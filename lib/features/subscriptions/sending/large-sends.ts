import { setTimeout as sleep } from "node:timers/promises";
import { monotonic } from "../../../runtime/clock";

/** A report that is longer waits its turn. */
export const LARGE_BYTES = 2 ** 20;

const BUSY_READS = 4;
const STEP_MS = 10;
/** Well within the send task's timeout. */
const LONGEST_WAIT_MS = 30_000;

/**
 * Starts large sends one after another, while the database keeps up with those under way. All at once they would share
 * its speed, and could all time out. A send that waits for a slow receiver has no read waiting, so it keeps none back.
 */
export class LargeSends {
  private line: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly waitingReads: () => number,
    private readonly longestWaitMs = LONGEST_WAIT_MS,
  ) {}

  /** False if its turn has not come in time. It rejects once `signal` aborts. */
  turn(signal: AbortSignal): Promise<boolean> {
    const until = monotonic() + this.longestWaitMs;
    const turn = this.line.then(async () => {
      while (this.waitingReads() >= BUSY_READS && monotonic() < until && !signal.aborted)
        await sleep(STEP_MS);
      return this.waitingReads() < BUSY_READS && !signal.aborted;
    });
    // The pause lets the one that has just started show in the reads.
    this.line = turn.then((started) => (started ? sleep(STEP_MS) : undefined));
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      signal.addEventListener("abort", () => reject(signal.reason), { once: true });
      void turn.then(resolve);
    });
  }
}
