import type { InputOf } from "@/lib/model/api/signature";
import { ANALYST_RESOURCES } from "@/lib/server/access/model/session";
import { useQuery, type UseQueryResult } from "@tanstack/react-query";
import { request, type Last, type PathOf, type RequestParts, type RouteAt } from "./client";
import { noteFailure, noteReply } from "./connection";
import { useIsAnalyst } from "./session-store";

interface LiveOptions {
  enabled?: boolean;
  /** For a costly read: it is refetched once in this time. An operator's own action refetches it at once. */
  everyMs?: number;
  /** The one thing that it reads about. Its data never stands in for another's. */
  about?: string;
}

/** A GET that tells the header whether the server answers. */
export async function readLive<T>(path: string, parts: RequestParts): Promise<T> {
  try {
    const reply = await request<T>("GET", path, { ...parts, shared: true });
    noteReply();
    return reply;
  } catch (error) {
    noteFailure(error);
    throw error;
  }
}

/**
 * A GET that stays fresh: it is refetched when the stream names the first segment of its path.
 * While a new `query` loads, the previous one's data stays, with `isPlaceholderData` set, if it is about the same thing.
 * What an analyst would be refused is never asked for, and has no data.
 */
export function useLive<Path extends PathOf<"GET">>(
  path: Path,
  ...[options]: Last<InputOf<RouteAt<"GET", Path>> & LiveOptions>
): UseQueryResult<RouteAt<"GET", Path>["reply"]> {
  const { params, query, enabled, everyMs = 0, about } = (options ?? {}) as RequestParts & LiveOptions;
  const [, resource = ""] = path.split("/");
  const refused = useIsAnalyst() && !ANALYST_RESOURCES.includes(resource);
  return useQuery({
    queryKey: [resource, path, params, query, about],
    queryFn: () => readLive<RouteAt<"GET", Path>["reply"]>(path, { params, query }),
    enabled: refused ? false : enabled,
    // Otherwise each cell that mounts and reads it would fetch it again.
    staleTime: everyMs,
    meta: { live: true, everyMs },
    placeholderData: (previous, read) =>
      (about === undefined ? !params : read?.queryKey.at(-1) === about) ? previous : undefined,
  });
}
