import type { ReactNode } from "react";
import { useLive } from "../api/use-live";
import { Notice } from "../ui";

/** Fewer are read in about a second. */
const NOTICEABLE = 100_000;

/** Says why a search is slow, after an upgrade or a long flood. */
export function IndexNotice(): ReactNode {
  const { ids = 0, unindexed = 0 } = useLive("/jobs/search-index", { everyMs: 5000 }).data ?? {};
  if (unindexed < NOTICEABLE) return null;
  return (
    <Notice>
      The search index has reached {Math.floor(100 * (1 - unindexed / ids))}% of the jobs. Nodes build it in
      their spare time. The newer jobs are searched one by one, which takes longer and misses none.
    </Notice>
  );
}
