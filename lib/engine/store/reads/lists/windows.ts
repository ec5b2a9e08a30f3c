export const LEAST_WINDOW = 1000;
const LARGEST_WINDOW = 100_000;
const MOST_GROWTH = 8;
/** A window is sized to take no longer than this, since the next rows may be larger than the last. */
const STEP_MS = 150;

const bounded = (window: number): number =>
  Math.max(LEAST_WINDOW, Math.min(LARGEST_WINDOW, Math.round(window)));

/**
 * How many rows each step of a search may read. The first is small, for a page that is quickly filled. The rest are
 * sized by the pace so far to fit what is left of the budget. There is always one, so a search always moves on.
 */
export class Windows {
  /** What a request that goes on from here should start with. Planning a step takes as long as thousands of rows. */
  resumeWith: number;
  private readonly deadline: number;

  constructor(
    first: number,
    private readonly budgetMs: number,
    private readonly signal?: AbortSignal,
  ) {
    this.resumeWith = bounded(first);
    this.deadline = performance.now() + budgetMs;
  }

  *[Symbol.iterator](): Generator<number> {
    for (let window = this.resumeWith; ;) {
      const startedAt = performance.now();
      yield window;
      const tookMs = performance.now() - startedAt;
      const leftMs = this.deadline - performance.now();
      const fitting = (ms: number): number =>
        bounded(window * Math.min(MOST_GROWTH, Math.min(ms, STEP_MS) / tookMs));
      this.resumeWith = fitting(this.budgetMs);
      if (leftMs < tookMs / 2 || this.signal?.aborted) return;
      window = fitting(leftMs);
    }
  }
}
