import { monotonic } from "../../../runtime/clock";

/** All that the collector knows of time. */
export interface Timer {
  now(): number;
  /** Returns the way to cancel. */
  after(ms: number, run: () => void): () => void;
}

export const realTimer: Timer = {
  now: monotonic,
  after(ms, run): () => void {
    const timeout = setTimeout(run, ms);
    return () => clearTimeout(timeout);
  },
};
