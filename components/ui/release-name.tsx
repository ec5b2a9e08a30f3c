import type { ReactNode } from "react";

/** A whole commit hash is cut as Git cuts it. Any other name is shown as it is. */
export function ReleaseName({ release }: { release: string }): ReactNode {
  return (
    <span translate="no" title={release} className="font-mono text-xs">
      {/^[\da-f]{32,}$/.test(release) ? release.slice(0, 12) : release}
    </span>
  );
}
