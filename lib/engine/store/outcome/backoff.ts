import type { Backoff, TaskSettings } from "../../../model/config/settings";
import type { Next } from "./outcome";

/**
 * The wait after the given failure, counted from 1. Jitter adds up to a quarter, so that jobs that failed
 * together do not return together; near the cap it subtracts instead.
 */
export function backoffMs({ base, max, factor }: Backoff, failure: number, random = Math.random): number {
  const shortest = Math.min(base * factor ** (failure - 1), max / 1.25);
  return Math.max(1, Math.round(shortest * (1 + random() / 4)));
}

/** What follows a failed attempt of a job that had failed `failures` times before it. */
export function afterFailure(
  task: Pick<TaskSettings, "retries" | "backoff">,
  { failures, retries }: { failures: number; retries?: number | null },
  retryAfterMs?: number,
): Next {
  if (failures >= (retries ?? task.retries)) return { kind: "finish", state: "failed" };
  return { kind: "retry", delayMs: retryAfterMs ?? backoffMs(task.backoff, failures + 1) };
}
