import type { Stack } from "@/lib/model/jobs/evidence";
import type { Job } from "@/lib/model/jobs/job";
import { useQuery, type UseQueryResult } from "@tanstack/react-query";
import { api } from "../api/client";
import { useLive } from "../api/use-live";

export function useJob(id: string): UseQueryResult<Job> {
  // Its payload, result and logs may be megabytes, and the stream reports a change of any job at all.
  return useLive("/jobs/:id", { params: { id }, everyMs: 500 });
}

/** Taken once and then on request only, since taking it can hold the worker up. */
export function useLiveStack(id: string, startedAt: string): UseQueryResult<Stack> {
  return useQuery({
    queryKey: ["stack", id, startedAt],
    queryFn: () => api.get("/jobs/:id/stack", { params: { id } }),
    gcTime: 0,
    refetchOnReconnect: false,
  });
}
