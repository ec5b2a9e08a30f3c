import { setFlagsFromString } from "node:v8";
import { isSizedBy, SMALL, USUAL } from "../../runtime/heap-flags";

/** Handlers that have added this much to their process build large structures, and need V8's usual room. */
const HEAVY_BYTES = 48 * 2 ** 20;

/**
 * Holds a worker's heap small, unless the user has sized it. Call what this returns with the process's
 * size, from time to time and from any thread: it lets go once handlers prove heavy, since those would run at half
 * their speed in so little room.
 */
export function keepHeapSmall(nodeOptions = ""): (rssBytes: number) => void {
  let held = !isSizedBy(nodeOptions);
  const limit = process.memoryUsage.rss() + HEAVY_BYTES;
  if (held) setFlagsFromString(SMALL);
  return (rssBytes) => {
    if (!held || rssBytes < limit) return;
    held = false;
    setFlagsFromString(USUAL);
  };
}
