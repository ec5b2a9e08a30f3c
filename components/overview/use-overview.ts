import type { Overview } from "@/lib/features/overview/model";
import type { UseQueryResult } from "@tanstack/react-query";
import { useEffect } from "react";
import { url } from "../api/url";
import { useLive } from "../api/use-live";
import { syncClock } from "../ui";

export function useOverview(everyMs?: number): UseQueryResult<Overview> {
  const query = useLive("/overview", { everyMs });
  // Without a stream, this is where the database's clock comes from. A cached reply would set it back.
  const now = query.isFetchedAfterMount ? query.data?.now : undefined;
  useEffect(() => {
    if (now) syncClock(now);
  }, [now]);
  return query;
}

const HOUR_MS = 3_600_000;

/** The failures that `failedJobs` counts. The start is rounded, so that the link holds still. */
export function failedJobsUrl(now: string): string {
  const from = new Date(Math.floor((Date.parse(now) - HOUR_MS) / 60_000) * 60_000);
  return url("/history", { query: { state: "failed", rerun: false, from } });
}
