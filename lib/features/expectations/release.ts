import type { ReleasePart } from "../../server/status-parts";

/** Nothing could run while the engine was held, and check-ins went to the original. */
export const release: ReleasePart = {
  forgetOriginal: (tx) => tx`update signalbox.expectation set counts_from = greatest(counts_from, now())`,
};
