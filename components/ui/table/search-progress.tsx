import { LoaderCircle } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "../button";
import type { Loadable } from "../states";
import { Time } from "../time";

/** Under a list that is still being searched: how far the search has come. */
export function SearchProgress({ to, query }: { to: string; query: Loadable<unknown> }): ReactNode {
  const failed = Boolean(query.error);
  return (
    <div className="flex min-h-11 flex-wrap items-center gap-2 border-t px-3 py-2 text-muted first:border-t-0">
      {!failed && <LoaderCircle aria-hidden className="size-3.5 animate-spin" />}
      <span role="status">{failed ? "The search was interrupted." : "Still searching."}</span>
      <span>
        It has read as far as <Time at={to} />.
      </span>
      {failed && (
        <Button size="sm" onClick={() => void query.refetch()}>
          Try again
        </Button>
      )}
    </div>
  );
}
