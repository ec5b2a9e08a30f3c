const LARGEST_WINDOW = 100_000;
const MOST_GROWTH = 8;
/** A window is sized to take no longer than this, since the next rows may be larger than the last. */
const STEP_MS = 150;

/**
 * How many rows each step of a search may read. The first is small, for a page that is quickly filled. The rest are
 * sized by the pace so far to fit what is left of the budget. There is always one, so a search always moves on.
 */
export function windows(first: number, budgetMs: number, signal?: AbortSignal): Iterable<number> {
  const deadline = performance.now() + budgetMs;
  return (function* (): Generator<number> {
    for (let window = first; ;) {
      const startedAt = performance.now();
      yield window;
      const now = performance.now();
      const tookMs = now - startedAt;
      if (deadline - now < tookMs / 2 || signal?.aborted) return;
      const growth = Math.min(MOST_GROWTH, Math.min(deadline - now, STEP_MS) / tookMs);
      window = Math.max(first, Math.min(LARGEST_WINDOW, Math.round(window * growth)));
    }
  })();
}
