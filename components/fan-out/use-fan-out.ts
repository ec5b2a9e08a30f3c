import type { FanOutView } from "@/lib/features/fan-out/model";
import type { UseQueryResult } from "@tanstack/react-query";
import { useLive } from "../api/use-live";
import type { Filters } from "../ui";

export const TARGET_FILTERS = ["state", "stage", "error", "from"] as const;
export type TargetFilters = Filters<(typeof TARGET_FILTERS)[number]>;

export function useFanOut(id: string): UseQueryResult<FanOutView> {
  return useLive("/jobs/:id/fan-out", { params: { id }, everyMs: 500 });
}
