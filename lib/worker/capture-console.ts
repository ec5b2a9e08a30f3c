import type { LogLevel } from "../model/evidence";
import type { Runner } from "./runner";

const LEVELS = { log: "info", info: "info", debug: "debug", warn: "warn", error: "error" } as const;

/**
 * Sends `console` output to the running job's log, where it is bounded and kept. It needs one job to a worker:
 * telling several apart would take promise hooks, which cost many times a quick job.
 */
export function captureConsole(runner: Runner): void {
  for (const [method, level] of Object.entries(LEVELS) as [keyof typeof LEVELS, LogLevel][]) {
    const original = console[method].bind(console);
    console[method] = (...values: unknown[]): void => {
      const [attempt] = runner.attempts.values();
      if (attempt) attempt.log(level, values);
      else original(...values);
    };
  }
}
