import type { UseQueryResult } from "@tanstack/react-query";
import type { Page } from "@/lib/model/api/common";
import type { AccessView } from "@/lib/server/access/model/users";
import { useLive } from "../api/use-live";
import { useSession } from "../api/use-session";

export function useAccess(): UseQueryResult<AccessView> {
  return useLive("/access");
}

/** It is not asked for until the session is known to be an admin's. */
export function useAdminList<Item>(path: "/users" | "/tokens"): UseQueryResult<Page<Item>> {
  return useLive(path, { enabled: useSession()?.role === "admin" });
}
