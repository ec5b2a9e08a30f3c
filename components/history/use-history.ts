import type { UseQueryResult } from "@tanstack/react-query";
import type { FailureGroups, JobSummary } from "@/lib/features/jobs/model/jobs";
import type { Page } from "@/lib/model/api/common";
import type { QueryAt } from "../api/client";
import { useLive } from "../api/use-live";
import { SEARCH_BUDGET, useSearch } from "../api/use-search";

type Filter = QueryAt<"/jobs">;

/** A search reads payloads, which is too costly to repeat at every change. */
export function restFor(filter: Filter, usualMs: number): number {
  return filter?.q ? 5000 : usualMs;
}

export function useHistory(filter: Filter, cursor?: string): UseQueryResult<Page<JobSummary>> {
  return useSearch(
    "/jobs",
    { ...filter, order: "finished", limit: 50, cursor, budget: SEARCH_BUDGET },
    restFor(filter, 0),
  );
}

export function useFailureGroups(filter: Filter): UseQueryResult<FailureGroups> {
  return useLive("/jobs/failures", { query: { ...filter, state: "failed" }, everyMs: restFor(filter, 1000) });
}
