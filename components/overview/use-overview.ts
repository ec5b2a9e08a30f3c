import type { UseQueryResult } from "@tanstack/react-query";
import { useEffect } from "react";
import type { Overview } from "@/lib/model/api/overview";
import { useLive } from "../api/use-live";
import { syncClock } from "../ui/clock";

export function useOverview(everyMs?: number): UseQueryResult<Overview> {
  const query = useLive<Overview>("/overview", { everyMs });
  // Without a stream, this is where the database's clock comes from. A cached reply would set it back.
  const now = query.isFetchedAfterMount ? query.data?.now : undefined;
  useEffect(() => {
    if (now) syncClock(now);
  }, [now]);
  return query;
}
