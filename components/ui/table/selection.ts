import { useSearchParams } from "next/navigation";
import { useState } from "react";

export interface Selection {
  ids: string[];
  set: (ids: string[]) => void;
  clear: () => void;
}

/** The ticked rows. They are dropped when the URL's filters or page change, so no unseen row is acted on. */
export function useSelection(): Selection {
  const search = useSearchParams().toString();
  const [state, setState] = useState({ search, ids: [] as string[] });
  if (state.search !== search) setState({ search, ids: [] });
  return {
    ids: state.ids,
    set: (ids) => setState({ search, ids }),
    clear: () => setState({ search, ids: [] }),
  };
}
