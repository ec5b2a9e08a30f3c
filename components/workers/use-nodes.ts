import type { UseQueryResult } from "@tanstack/react-query";
import type { Page } from "@/lib/model/api/common";
import type { NodeView, PoolView } from "@/lib/model/api/nodes";
import { useLive } from "../api/use-live";

export function useNodes(): UseQueryResult<Page<NodeView>> {
  return useLive("/nodes", { query: { limit: 1000 } });
}

export function usePools(): UseQueryResult<Page<PoolView>> {
  return useLive("/pools", { query: { limit: 1000 } });
}
