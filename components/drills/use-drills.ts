import type { UseQueryResult } from "@tanstack/react-query";
import type { DrillView } from "@/lib/demo/model";
import type { Page } from "@/lib/model/api/common";
import { useLive } from "../api/use-live";
import { useSession } from "../api/use-session";

/** Null outside the demo. */
export function useDrills(): UseQueryResult<Page<DrillView>> | null {
  const session = useSession();
  const drills = useLive("/drills", { enabled: session?.demo === true });
  return session?.demo ? drills : null;
}
