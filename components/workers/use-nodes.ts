import type { UseQueryResult } from "@tanstack/react-query";
import type { NodeView, PoolView } from "@/lib/features/nodes/model/nodes";
import type { Page } from "@/lib/model/api/common";
import { useLive } from "../api/use-live";

export function useNodes(): UseQueryResult<Page<NodeView>> {
  return useLive("/nodes", { query: { limit: 1000 } });
}

export function usePools(): UseQueryResult<Page<PoolView>> {
  return useLive("/pools", { query: { limit: 1000 } });
}
