import { keepPreviousData, useQuery, type UseQueryResult } from "@tanstack/react-query";
import { api, type RequestParts } from "./client";
import { noteFailure, noteReply } from "./connection";

export interface LiveOptions extends Pick<RequestParts, "params" | "query"> {
  enabled?: boolean;
  /** For a costly read: it is refetched once in this time. An operator's own action refetches it at once. */
  everyMs?: number;
}

/** A GET that tells the header whether the server answers. */
export async function readLive<T>(path: string, parts: RequestParts): Promise<T> {
  try {
    const reply = await api.get<T>(path, { ...parts, shared: true });
    noteReply();
    return reply;
  } catch (error) {
    noteFailure(error);
    throw error;
  }
}

/**
 * A GET that stays fresh: it is refetched when the stream names the first segment of its path.
 * While a new `query` loads, the previous one's data stays, with `isPlaceholderData` set.
 */
export function useLive<T>(
  path: string,
  { params, query, enabled, everyMs = 0 }: LiveOptions = {},
): UseQueryResult<T> {
  return useQuery({
    queryKey: [path.split("/")[1], path, params, query],
    queryFn: () => readLive<T>(path, { params, query }),
    enabled,
    // Otherwise each cell that mounts and reads it would fetch it again.
    staleTime: everyMs,
    meta: { live: true, everyMs },
    // Other `params` name another thing, which must not be shown as this one.
    placeholderData: params ? undefined : keepPreviousData,
  });
}
