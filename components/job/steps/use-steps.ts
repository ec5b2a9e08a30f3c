import type { Step, UndoPreview } from "@/lib/features/steps/model/api";
import type { Page } from "@/lib/model/api/common";
import type { Job } from "@/lib/model/jobs/job";
import { isFinished } from "@/lib/model/states";
import { useQuery, useQueryClient, type UseQueryResult } from "@tanstack/react-query";
import { useEffect } from "react";
import { readLive, useLive } from "../../api/use-live";
import { readSteps, stepsOf, type StepPage } from "./read-steps";

export function useUndoPreview(id: string, enabled = true): UseQueryResult<UndoPreview> {
  return useLive("/jobs/:id/undo", { params: { id }, everyMs: 500, enabled });
}

/** The stream reports a change of any job at all, so the steps of one that is at rest are not read at each. */
export function useSteps({ id, state }: Job, undo: UndoPreview | undefined): UseQueryResult<Step[]> {
  const client = useQueryClient();
  const queryKey = ["jobs", "steps", id];
  const atRest = isFinished(state) && undo?.state !== "under-way";
  const query = useQuery({
    queryKey,
    queryFn: () =>
      readSteps(
        (cursor) => readLive<Page<Step>>("/jobs/:id/steps", { params: { id }, query: { cursor } }),
        client.getQueryData<StepPage[]>(queryKey),
      ),
    select: stepsOf,
    // Comparing 10,000 steps costs more than drawing the few that are shown.
    structuralSharing: false,
    meta: { live: true, everyMs: atRest ? 10_000 : 500 },
  });
  const { refetch } = query;
  const ending = atRest && `${undo?.jobId} ${undo?.state}`;
  useEffect(() => {
    if (ending) void refetch();
  }, [ending, refetch]);
  return query;
}
