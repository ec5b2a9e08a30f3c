import type { UseQueryResult } from "@tanstack/react-query";
import type { JobSummary } from "@/lib/features/jobs/model/jobs";
import type { Page } from "@/lib/model/api/common";
import type { QueryAt } from "../api/client";
import { SEARCH_BUDGET, useSearch } from "../api/use-search";

export const WAITING_STATES = ["ready", "prefetched", "scheduled", "parked"] as const;

export function useTriggers(filter: QueryAt<"/jobs">, cursor?: string): UseQueryResult<Page<JobSummary>> {
  return useSearch("/jobs", { ...filter, order: "due", limit: 50, cursor, budget: SEARCH_BUDGET });
}
