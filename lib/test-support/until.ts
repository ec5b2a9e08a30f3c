import { setTimeout as sleep } from "node:timers/promises";

type Falsy = false | 0 | "" | null | undefined;

/** Polls until `probe` gives something truthy, and returns it. A throw counts as "not yet". */
export async function until<T>(
  what: string,
  probe: () => T | Falsy | Promise<T | Falsy>,
  timeoutMs = 45_000,
): Promise<T> {
  const start = performance.now();
  for (;;) {
    let cause: unknown;
    try {
      const value = await probe();
      if (value) return value;
    } catch (error) {
      cause = error;
    }
    const waitedMs = performance.now() - start;
    if (waitedMs > timeoutMs) throw new Error(`Gave up waiting until ${what}`, { cause });
    // A probe takes a core from the processes that it waits for, so a long wait probes less often.
    await sleep(Math.min(25 + waitedMs / 10, 150));
  }
}
