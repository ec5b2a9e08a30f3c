import type { UseQueryResult } from "@tanstack/react-query";
import type { Page } from "@/lib/model/api/common";
import type { EngineView, OverrideView } from "@/lib/model/api/controls";
import { useLive } from "../api/use-live";

export function useEngine(): UseQueryResult<EngineView> {
  return useLive("/engine");
}

export function useOverrides(): OverrideView[] {
  return useLive<Page<OverrideView>>("/overrides").data?.items ?? [];
}
