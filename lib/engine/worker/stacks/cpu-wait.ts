import { readFileSync } from "node:fs";
import { within } from "../../../runtime/deadline";

const LONGEST_EXTENSION_MS = 3000;

/** How long the main thread has waited for a core so far. Only Linux tells. */
function starvedMs(): number {
  try {
    return Number(readFileSync(`/proc/self/task/${process.pid}/schedstat`, "utf8").split(" ")[1]) / 1e6 || 0;
  } catch {
    return 0;
  }
}

/**
 * As `within`, but time that the main thread spends waiting for a core does not count. Stacks are wanted most on
 * a host that stuck jobs have overloaded, where a slow answer must not be taken for a blocked thread.
 */
export async function withinPlusCpuWait<T>(ms: number, work: Promise<T>): Promise<T | undefined> {
  const [startedAt, starvedBefore] = [performance.now(), starvedMs()];
  for (let leftMs = ms; leftMs > 1;) {
    const answer = await within(leftMs, work);
    if (answer !== undefined) return answer;
    leftMs =
      ms + Math.min(starvedMs() - starvedBefore, LONGEST_EXTENSION_MS) - (performance.now() - startedAt);
  }
  return undefined;
}
