import type { UseQueryResult } from "@tanstack/react-query";
import type { EngineView, OverrideView } from "@/lib/features/queues/model/controls";
import { useLive } from "../api/use-live";

export function useEngine(): UseQueryResult<EngineView> {
  return useLive("/engine");
}

export function useOverrides(): OverrideView[] {
  return useLive("/overrides").data?.items ?? [];
}
