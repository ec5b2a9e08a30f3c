/** Counts of durations by bucket number. Buckets are fixed, so histograms from any nodes add up exactly. */
export type Histogram = Record<string, number>;

// Four buckets to each doubling put a percentile within 10% of the true value.
const BUCKETS_PER_DOUBLING = 4;
const SMALLEST_MS = 0.125;

export function bucketOf(ms: number): number {
  return ms <= SMALLEST_MS ? 0 : Math.ceil(Math.log2(ms / SMALLEST_MS) * BUCKETS_PER_DOUBLING);
}

export function record(histogram: Histogram, ms: number): void {
  const bucket = bucketOf(ms);
  histogram[bucket] = (histogram[bucket] ?? 0) + 1;
}

export function merge(into: Histogram, other: Histogram, times = 1): Histogram {
  for (const [bucket, count] of Object.entries(other)) into[bucket] = (into[bucket] ?? 0) + count * times;
  return into;
}

/** How many took `ms` or less. Exact when `ms` is a power of two, since a bucket ends there. */
export function countUpTo(histogram: Histogram, ms: number): number {
  const last = Math.log2(ms / SMALLEST_MS) * BUCKETS_PER_DOUBLING;
  return Object.entries(histogram).reduce(
    (sum, [bucket, count]) => sum + (Number(bucket) <= last ? count : 0),
    0,
  );
}

/** The middle of a bucket. Its durations are within a tenth of that. */
export function bucketMs(bucket: string): number {
  return SMALLEST_MS * 2 ** ((Number(bucket) - 0.5) / BUCKETS_PER_DOUBLING);
}

/** Milliseconds at `fraction` (0.95 for p95), or null for an empty histogram. */
export function percentile(histogram: Histogram, fraction: number): number | null {
  const buckets = Object.entries(histogram).sort(([a], [b]) => Number(a) - Number(b));
  let remaining = fraction * buckets.reduce((sum, [, count]) => sum + count, 0);
  for (const [bucket, count] of buckets) {
    remaining -= count;
    if (count > 0 && remaining <= 0) return bucketMs(bucket);
  }
  return null;
}
