import { compareDurations } from "@/lib/features/trends/model/compare-runs";
import type { ReactNode } from "react";

const TEXT = { slower: "font-medium text-warn", faster: "font-medium text-ok" };

/** How a duration compares with an earlier one. Nothing, if either is unknown. */
export function Change({ ms, before }: { ms: number | null; before: number | null | undefined }): ReactNode {
  const change = compareDurations(ms, before);
  return (
    change && <span className={change.notable ? TEXT[change.notable] : "text-muted"}>{change.text}</span>
  );
}
