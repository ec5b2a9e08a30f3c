import { groupBy } from "../../../model/group-by";
import type { Growth } from "../model/memory";

const MIB = 2 ** 20;
const HOUR_MS = 3_600_000;
/** Less than this is no trouble, however steady. */
const LEAST_BYTES = 32 * MIB;
/** Of a worker's room. Past it there is no more time to see whether it levels off. */
const FAR_GONE = 0.4;
/** However little the host has to spare, that much is not far. */
const FAR_AT_LEAST_BYTES = 128 * MIB;

/** Where a worker's growth leads. */
export interface Outlook extends Growth {
  bytesPerMs: number;
  leftBytes: number;
  leftMs: number;
  /** Its container or host would run short before it reached its own limit. */
  isHostFirst: boolean;
}

/** Of one node's workers, those that still grow. */
export function outlooksOf(growing: readonly Growth[], now: number): Outlook[] {
  const fresh = growing.filter(({ staleAt }) => staleAt > now);
  const workers = groupBy(fresh, ({ worker }) => worker).length;
  return fresh.map((growth) => {
    const { grownBytes, since, at, limitBytes, sizeBytes, spareBytes } = growth;
    const [ownBytes, hostBytes] = [Math.max(0, limitBytes - sizeBytes), spareBytes / workers];
    const [bytesPerMs, leftBytes] = [grownBytes / Math.max(1, at - since), Math.min(ownBytes, hostBytes)];
    const leftMs = Math.max(0, leftBytes / bytesPerMs - (now - at));
    return { ...growth, bytesPerMs, leftBytes, leftMs, isHostFirst: hostBytes < ownBytes };
  });
}

/** A cache that is warming grows as a leak does. So it must have gone on for the whole window, or have gone far. */
export function isLeak(outlook: Outlook, trendWindow: number): boolean {
  const { grownBytes, leftBytes, leftMs, since, at, freshBytes, limitBytes } = outlook;
  const farBytes = Math.max(
    FAR_GONE * (grownBytes + leftBytes),
    Math.min(FAR_AT_LEAST_BYTES, FAR_GONE * (limitBytes - freshBytes)),
  );
  const hasLasted = at - since >= trendWindow && leftMs <= Math.max(HOUR_MS, 6 * trendWindow);
  return grownBytes >= LEAST_BYTES && (hasLasted || grownBytes >= farBytes);
}
