import { PerformanceObserver } from "node:perf_hooks";
import { getHeapSpaceStatistics, setFlagsFromString } from "node:v8";
import { isSizedBy, YOUNG_GROWS, YOUNG_HELD } from "./heap-flags";

/** Both halves. It holds several batches of jobs, so that few live long enough to be promoted. */
const YOUNG_BYTES = 16 * 2 ** 20;
/** V8 would let garbage grow the old generation to four times what is alive. */
export const OLD_GROWTH = "--heap-growing-percent=100";

const youngBytes = (): number =>
  getHeapSpaceStatistics().find((space) => space.space_name === "new_space")?.space_size ?? 0;

/** For a process that is ours. Under load V8 would give a node's young generation up to 128 MB, twice all the rest. */
export function boundHeap(): void {
  if (isSizedBy([process.env.NODE_OPTIONS, ...process.execArgv].join(" "))) return;
  setFlagsFromString(OLD_GROWTH);
  let held = false;
  // Only a start-up flag can set its limit. It shrinks in a lull, and must then be free to grow again.
  new PerformanceObserver(() => {
    if (held === youngBytes() >= YOUNG_BYTES) return;
    held = !held;
    setFlagsFromString(held ? YOUNG_HELD : YOUNG_GROWS);
  }).observe({ entryTypes: ["gc"] });
}
