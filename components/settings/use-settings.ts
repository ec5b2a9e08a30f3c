import type { UseQueryResult } from "@tanstack/react-query";
import type { AccessView } from "@/lib/server/access/model/users";
import { useLive } from "../api/use-live";
import { useSession } from "../api/use-session";

export function useAccess(): UseQueryResult<AccessView> {
  return useLive("/access");
}

/** An admin's list is not asked for until the session is known to be an admin's. */
export function useIsAdmin(): boolean {
  return useSession()?.role === "admin";
}
