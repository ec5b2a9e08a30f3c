import { merge, type Histogram } from "./histogram";

/** What the rollups count of a task. Every figure adds up, over nodes and over time. */
export interface Tally {
  completed: number;
  /** Failures and timeouts, whether retried or not. */
  failed: number;
  killed: number;
  /** The sums of `durations` and of `waits`. */
  busyMs: number;
  waitMs: number;
  /** Worker time, booked to when it was spent. */
  heldMs: number;
  durations: Histogram;
  waits: Histogram;
  /**
   * Microseconds by part, going by a sample. A key is a letter of lib/model/time-parts.ts, and for a statement or a host
   * then a hash of its name. Rows from before Signalbox measured this have none.
   */
  spent?: Record<string, number>;
}

export function emptyTally(): Tally {
  return { completed: 0, failed: 0, killed: 0, busyMs: 0, waitMs: 0, heldMs: 0, durations: {}, waits: {} };
}

export function addTally(into: Tally, other: Tally, times = 1): Tally {
  for (const key of ["completed", "failed", "killed", "busyMs", "waitMs", "heldMs"] as const)
    into[key] += other[key] * times;
  merge(into.durations, other.durations, times);
  merge(into.waits, other.waits, times);
  if (other.spent) merge((into.spent ??= {}), other.spent, times);
  return into;
}

/** One sum for each distinct key, with the key's fields, in the order that the keys first come. */
export function sumTallies<Key extends object>(tallies: readonly [Key, Tally][]): (Key & Tally)[] {
  const sums = new Map<string, Key & Tally>();
  for (const [key, tally] of tallies) {
    const id = JSON.stringify(key);
    const sum = sums.get(id) ?? { ...key, ...emptyTally() };
    sums.set(id, sum);
    addTally(sum, tally);
  }
  return [...sums.values()];
}
