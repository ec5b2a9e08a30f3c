import { messageOf } from "../model/errors";
import type { Log } from "./logger";
import type { Service } from "./service";

export interface Loop extends Service {
  /** Runs a pass now, or straight after the one under way. */
  wake(): void;
}

export interface LoopOptions {
  /** What a pass does, for the log: "renew the lease". */
  name: string;
  intervalMs: number;
  log: Log;
  /** Its waits do not keep the process alive. */
  unref?: boolean;
  /** May return the milliseconds until the next pass, in place of the interval. */
  pass(): Promise<number | void>;
}

const LONGEST_WAIT_AFTER_FAULT_MS = 1000;

/** Runs one pass at a time until stopped. A fault is logged once, however long it lasts, and tried again. */
export function startLoop({ name, intervalMs, log, unref, pass }: LoopOptions): Loop {
  let stopped = false;
  let woken = false;
  let failing = false;
  let interrupt: (() => void) | undefined;

  async function runPass(): Promise<number> {
    try {
      const delay = await pass();
      if (failing) log.info(`Able to ${name} again`);
      failing = false;
      return delay ?? intervalMs;
    } catch (error) {
      if (!failing && !stopped) log.warn(`Cannot ${name}, will keep trying: ${messageOf(error)}`);
      failing = true;
      // A wake must not turn a lasting fault into a busy loop.
      woken = false;
      return Math.min(intervalMs, LONGEST_WAIT_AFTER_FAULT_MS);
    }
  }

  async function run(): Promise<void> {
    // The first pass starts after `startLoop` has returned, so that it may use the loop.
    await Promise.resolve();
    while (!stopped) {
      woken = false;
      const delay = await runPass();
      if (stopped) return;
      await new Promise<void>((resolve) => {
        if (woken || delay <= 0) return void setImmediate(resolve);
        const timer = setTimeout(resolve, delay);
        if (unref) timer.unref();
        interrupt = (): void => {
          clearTimeout(timer);
          resolve();
        };
      });
      interrupt = undefined;
    }
  }

  const done = run();
  return {
    wake(): void {
      woken = true;
      interrupt?.();
    },
    stop(): Promise<void> {
      stopped = true;
      interrupt?.();
      return done;
    },
  };
}
