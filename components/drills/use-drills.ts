import { useQuery, type UseQueryResult } from "@tanstack/react-query";
import type { Page } from "@/lib/model/api/common";
import type { DrillView } from "@/lib/model/api/drills";
import type { Session } from "@/lib/model/api/session";
import { api } from "../api/client";
import { useLive } from "../api/use-live";

/** Null outside the demo. */
export function useDrills(): UseQueryResult<Page<DrillView>> | null {
  const session = useQuery({ queryKey: ["session"], queryFn: () => api.get<Session>("/session") }).data;
  const drills = useLive<Page<DrillView>>("/drills", { enabled: session?.demo === true });
  return session?.demo ? drills : null;
}
