import { setFlagsFromString } from "node:v8";

/** Handlers that have added this much to their process build large structures, and need V8's usual room. */
const HEAVY_BYTES = 48 * 2 ** 20;
// V8 does not promise to obey a flag that is set after its start. small-heap.test.ts fails if it no longer does.
export const SMALL = "--semi-space-growth-factor=1 --optimize-for-size";
const USUAL = "--semi-space-growth-factor=2 --no-optimize-for-size";

/**
 * Under any steady load V8 grows a heap until it has more than doubled a worker that runs light jobs. This holds it
 * small, unless the user has sized it. Call what it returns with the process's size, from time to time and from any
 * thread: it lets go once handlers prove heavy, since those would run at half their speed in so little room.
 */
export function keepHeapSmall(nodeOptions = ""): (rssBytes: number) => void {
  let held = !/semi[-_]space/.test(nodeOptions);
  const limit = process.memoryUsage.rss() + HEAVY_BYTES;
  if (held) setFlagsFromString(SMALL);
  return (rssBytes) => {
    if (!held || rssBytes < limit) return;
    held = false;
    setFlagsFromString(USUAL);
  };
}
