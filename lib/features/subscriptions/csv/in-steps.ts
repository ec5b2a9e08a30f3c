// Small enough that the work between two statements stays far below the idle limit of a transaction.
const ROWS_PER_STEP = 1000;

export function* inSteps<Item>(items: readonly Item[], onStep?: (done: number) => void): Generator<Item[]> {
  for (let start = 0; start < items.length; start += ROWS_PER_STEP) {
    if (start > 0) onStep?.(start);
    yield items.slice(start, start + ROWS_PER_STEP);
  }
}
