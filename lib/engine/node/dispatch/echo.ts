import type { Service } from "../../../runtime/service";

const FIRST_MS = 5;
const LAST_MS = 500;

/**
 * Wakes a loop at once, and again at gaps that double until its own poll takes over. Of the writers that enqueue
 * together only one notifies, and the others may commit after it: an echo finds each about as late again.
 */
export function withEchoes<Loop extends Service & { wake(detail?: string): void }>(loop: Loop): Loop {
  let timer: NodeJS.Timeout | undefined;
  function wake(againInMs: number, detail?: string): void {
    loop.wake(detail);
    clearTimeout(timer);
    if (againInMs <= LAST_MS) timer = setTimeout(wake, againInMs, againInMs * 2).unref();
  }
  return { ...loop, wake: (detail) => wake(FIRST_MS, detail) };
}
