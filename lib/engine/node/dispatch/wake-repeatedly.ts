const FIRST_MS = 5;
const LAST_MS = 500;

/**
 * Wakes a loop at once, and again at gaps that double until its own poll takes over. Of the writers that enqueue
 * together only one notifies, and the others may commit after it: a repeat finds each about as late again.
 */
export function wakeRepeatedly(wake: (detail?: string) => void): (detail?: string) => void {
  let timer: NodeJS.Timeout | undefined;
  function repeat(againInMs: number, detail?: string): void {
    wake(detail);
    clearTimeout(timer);
    if (againInMs <= LAST_MS) timer = setTimeout(repeat, againInMs, againInMs * 2).unref();
  }
  return (detail) => repeat(FIRST_MS, detail);
}
