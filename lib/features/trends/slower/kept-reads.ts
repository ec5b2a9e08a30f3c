import { monotonic } from "../../../runtime/clock";
import type { Pass } from "../../findings";

const MOST_KEPT = 500;

type Kept = Map<string, { value: unknown; readAt: number; forMs: number }>;

const kept = new WeakMap<object, Kept>();

/** For a read of what is usual, which changes slowly. Each process repeats it only as often as `coreShare` allows. */
export async function keptFor<T>(
  { sql, now, thresholds }: Pass,
  key: string,
  coreShare: number,
  read: () => Promise<T>,
): Promise<T> {
  const own: Kept = kept.get(sql) ?? new Map();
  kept.set(sql, own);
  const known = own.get(key);
  if (known && Math.abs(now - known.readAt) < Math.min(known.forMs, thresholds.usualAfter / 6))
    return known.value as T;
  const from = monotonic();
  const value = await read();
  if (own.size >= MOST_KEPT) own.clear();
  own.set(key, { value, readAt: now, forMs: (monotonic() - from) / coreShare });
  return value;
}
