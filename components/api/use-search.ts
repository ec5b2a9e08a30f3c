import type { SearchPage } from "@/lib/model/api/common";
import { keepPreviousData, useQuery, useQueryClient, type UseQueryResult } from "@tanstack/react-query";
import type { QueryAt, RouteAt } from "./client";
import { readLive } from "./use-live";

/** For one request of a search: short, so that what it finds is shown soon, and it holds up no other view. */
export const SEARCH_BUDGET = "80ms";
/** A search of several requests pauses for this many times as long as it took, before it is repeated. */
const PAUSE_FACTOR = 10;

type ItemAt<Path extends "/jobs" | "/events"> = RouteAt<"GET", Path>["reply"]["items"][number];

export interface Search<Item> extends SearchPage<Item> {
  tookMs: number;
}

/**
 * A live page of a list whose replies may stop short. It asks on until the page is full or the list has ended, and
 * meanwhile gives what it has, with `searchedTo` set. A repeat shows nothing until it is whole.
 */
export function useSearch<Path extends "/jobs" | "/events">(
  path: Path,
  query: QueryAt<Path> & { limit: number },
  everyMs = 0,
): UseQueryResult<Search<ItemAt<Path>>> {
  type Item = ItemAt<Path>;
  const client = useQueryClient();
  const queryKey = [path.split("/")[1], path, "search", query];
  const known = (): Search<Item> | undefined => client.getQueryData(queryKey);
  const tookMs = known()?.tookMs ?? 0;
  const pauseMs = Math.max(everyMs, tookMs * PAUSE_FACTOR);

  return useQuery({
    queryKey,
    async queryFn({ signal }): Promise<Search<Item>> {
      const startedAt = performance.now();
      let found = { ...(await readLive<SearchPage<Item>>(path, { query })), tookMs: 0 };
      while (found.searchedTo && found.nextCursor && found.items.length < query.limit) {
        signal.throwIfAborted();
        if (known()?.searchedTo !== null) client.setQueryData(queryKey, found);
        const rest = { ...query, limit: query.limit - found.items.length, cursor: found.nextCursor };
        const next = await readLive<SearchPage<Item>>(path, { query: rest });
        // A job whose due time changes between two requests may be found by both.
        const items = new Map([...found.items, ...next.items].map((item) => [item.id, item]));
        found = { ...next, items: [...items.values()], tookMs: performance.now() - startedAt };
      }
      return { ...found, searchedTo: null };
    },
    staleTime: ({ state }) => (state.data?.searchedTo ? 0 : pauseMs),
    meta: { live: true, everyMs: pauseMs, long: tookMs > 500 },
    placeholderData: keepPreviousData,
  });
}
