/** Counts of durations by bucket number. Buckets are fixed, so histograms from any nodes add up exactly. */
export type Histogram = Record<string, number>;

// Four buckets to each doubling put a percentile within 10% of the true value.
const BUCKETS_PER_DOUBLING = 4;
const SMALLEST_MS = 0.125;

export function record(histogram: Histogram, ms: number): void {
  const bucket = ms <= SMALLEST_MS ? 0 : Math.ceil(Math.log2(ms / SMALLEST_MS) * BUCKETS_PER_DOUBLING);
  histogram[bucket] = (histogram[bucket] ?? 0) + 1;
}

export function merge(into: Histogram, other: Histogram): Histogram {
  for (const [bucket, count] of Object.entries(other)) into[bucket] = (into[bucket] ?? 0) + count;
  return into;
}

/** Milliseconds at `fraction` (0.95 for p95), or null for an empty histogram. */
export function percentile(histogram: Histogram, fraction: number): number | null {
  const buckets = Object.entries(histogram).sort(([a], [b]) => Number(a) - Number(b));
  let remaining = fraction * buckets.reduce((sum, [, count]) => sum + count, 0);
  for (const [bucket, count] of buckets) {
    remaining -= count;
    if (remaining <= 0) return SMALLEST_MS * 2 ** ((Number(bucket) - 0.5) / BUCKETS_PER_DOUBLING);
  }
  return null;
}
