import { AsyncLocalStorage } from "node:async_hooks";
import type { Stopwatch } from "./usage/stopwatch";

/** The attempt that started a piece of code. Timers and sockets keep it for as long as they live, so it is small. */
export interface Origin {
  seq: number;
  jobId: string;
  task: string;
  attempt: number;
  /** Its handler has returned or thrown. */
  ended: boolean;
  lateFaults: number;
  /** Set while it runs, if it is among those that are timed. */
  stopwatch: Stopwatch | undefined;
}

const storage = new AsyncLocalStorage<Origin | undefined>();

/** Undefined in code that no job started, such as that of `setup`, a signal's listener or a shared connection. */
export function currentOrigin(): Origin | undefined {
  return storage.getStore();
}

export function runAs<T>(origin: Origin | undefined, work: () => T): T {
  return storage.run(origin, work);
}
