import type { Stack } from "@/lib/model/jobs/evidence";
import { useQuery, type UseQueryResult } from "@tanstack/react-query";
import { api } from "../api/client";

/** Of the attempt that began at `startedAt`. It is taken once and then on request, since taking it can hold the worker up. */
export function useLiveStack(jobId: string, startedAt: string | undefined): UseQueryResult<Stack> {
  return useQuery({
    queryKey: ["stack", jobId, startedAt],
    queryFn: () => api.get("/jobs/:id/stack", { params: { id: jobId } }),
    enabled: startedAt !== undefined,
    gcTime: 0,
    staleTime: Infinity,
    refetchOnReconnect: false,
  });
}
