import type { FanOutView, TargetView } from "@/lib/features/fan-out/model";
import type { Page } from "@/lib/model/api/common";
import type { UseQueryResult } from "@tanstack/react-query";
import { useLive } from "../api/use-live";
import type { Filters } from "../ui";

export const TARGET_FILTERS = ["state", "stage", "error", "from"] as const;
export type TargetFilters = Filters<(typeof TARGET_FILTERS)[number]>;

export function useFanOut(id: string): UseQueryResult<FanOutView> {
  return useLive("/jobs/:id/fan-out", { params: { id }, everyMs: 500 });
}

export function useTargets(id: string, { values, cursor }: TargetFilters): UseQueryResult<Page<TargetView>> {
  return useLive("/jobs/:id/targets", {
    params: { id },
    about: id,
    query: { ...values, cursor, limit: 20 },
    everyMs: 500,
  });
}
