import type { LogLevel } from "../../model/jobs/evidence";
import { currentOrigin } from "./origin";
import type { Runner } from "./runner";

const LEVELS = { log: "info", info: "info", debug: "debug", warn: "warn", error: "error" } as const;

/**
 * Sends `console` output to the running job's log, where it is bounded and kept. It needs one job to a worker.
 * What a finished job's code prints goes to the node's output. Node has no hook for this, so the methods are replaced,
 * and capture-console.test.ts fails if that stops working.
 */
export function captureConsole(runner: Runner): void {
  for (const [method, level] of Object.entries(LEVELS) as [keyof typeof LEVELS, LogLevel][]) {
    const original = console[method].bind(console);
    console[method] = (...values: unknown[]): void => {
      const [attempt] = runner.attempts;
      if (attempt && !currentOrigin()?.ended) attempt.log(level, values);
      else original(...values);
    };
  }
}
