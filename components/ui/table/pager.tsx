import { ChevronRight, ChevronsLeft } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "../button";

interface PagerProps {
  filters: { cursor: string | undefined; setCursor: (cursor: string | null) => void };
  nextCursor: string | null;
}

/** Keyset pages. Each is an entry of the browser's history, so Back goes to the one before. */
export function Pager({ filters, nextCursor }: PagerProps): ReactNode {
  if (!filters.cursor && !nextCursor) return null;
  return (
    <div className="flex justify-end gap-1.5 border-t px-3 py-2">
      <Button
        size="sm"
        icon={ChevronsLeft}
        disabled={!filters.cursor}
        onClick={() => filters.setCursor(null)}
      >
        First page
      </Button>
      <Button
        size="sm"
        icon={ChevronRight}
        disabled={!nextCursor}
        onClick={() => filters.setCursor(nextCursor)}
      >
        Next page
      </Button>
    </div>
  );
}
