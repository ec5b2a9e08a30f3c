import { setTimeout as sleep } from "node:timers/promises";

/** Asks until `probe` has an answer, quickly at first and then four times a second. Undefined if time runs out. */
export async function poll<T>(
  timeoutMs: number,
  probe: () => Promise<T | undefined>,
): Promise<T | undefined> {
  const started = performance.now();
  for (;;) {
    const answer = await probe();
    const elapsed = performance.now() - started;
    if (answer !== undefined || elapsed >= timeoutMs) return answer;
    await sleep(Math.min(10 + elapsed / 10, 250, timeoutMs - elapsed));
  }
}
