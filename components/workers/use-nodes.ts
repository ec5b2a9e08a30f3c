import type { UseQueryResult } from "@tanstack/react-query";
import type { Page } from "@/lib/model/api/common";
import type { NodeView, PoolView } from "@/lib/model/api/nodes";
import { useLive } from "../api/use-live";
import { useOverview } from "../overview/use-overview";
import { useNow } from "../ui/clock";

export function useNodes(): UseQueryResult<Page<NodeView>> {
  return useLive("/nodes", { query: { limit: 1000 } });
}

export function usePools(): UseQueryResult<Page<PoolView>> {
  return useLive("/pools", { query: { limit: 1000 } });
}

/** Whether a job that started then has run for longer than `stuckAfter`. */
export function useStuck(startedAt: string | undefined): boolean {
  const stuckAfterMs = useOverview(2000).data?.stuckAfterMs ?? Infinity;
  const now = useNow();
  return startedAt !== undefined && now - Date.parse(startedAt) > stuckAfterMs;
}
