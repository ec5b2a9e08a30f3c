import type { UseQueryResult } from "@tanstack/react-query";
import type { Page } from "@/lib/model/api/common";
import type { JobSummary } from "@/lib/model/api/jobs";
import { useLive, type LiveOptions } from "../api/use-live";

export const WAITING_STATES = ["ready", "prefetched", "scheduled", "parked"] as const;

export function useTriggers(filter: LiveOptions["query"], cursor?: string): UseQueryResult<Page<JobSummary>> {
  return useLive("/jobs", { query: { ...filter, order: "due", limit: 50, cursor } });
}
