import { useQuery, type UseQueryResult } from "@tanstack/react-query";
import { useRef } from "react";

const REFRESH_MS = 1000;
/** A preview of a million rows is costly, so it pauses for this many times as long as it took. */
const PAUSE_FACTOR = 4;

/** An action's preview, kept fresh while its dialog is open. Send the `plan` of the data that is on screen. */
export function usePreview<T>(
  key: readonly unknown[],
  read: () => Promise<T>,
  { enabled = true } = {},
): UseQueryResult<T> {
  const tookMs = useRef(0);
  return useQuery({
    queryKey: ["preview", ...key],
    async queryFn() {
      const startedAt = performance.now();
      return read().finally(() => (tookMs.current = performance.now() - startedAt));
    },
    enabled,
    gcTime: 0,
    refetchInterval: () => Math.max(REFRESH_MS, PAUSE_FACTOR * tookMs.current),
  });
}
