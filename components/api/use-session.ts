import { refusalFor, type Role, type Session } from "@/lib/server/access/model/session";
import { useEffect } from "react";
import { useStore } from "../ui/store";
import { currentSession, useIsAnalyst } from "./session-store";
import { useLive } from "./use-live";

/** The shell calls this, once. A change of role then shows in every open page. */
export function useSessionWatch(): void {
  const { data } = useLive("/session", { everyMs: 1000 });
  useEffect(() => currentSession.set(data), [data]);
}

export function useSession(): Session | undefined {
  return useStore(currentSession);
}

/** Why whoever is signed in may not do what needs this role. The server decides; this only says so sooner. */
export function useRefusal(needs: Role): string | undefined {
  const session = useSession();
  // An analyst is shown only their own pages, where they may do all that a viewer may.
  if (session?.role === "analyst" && needs === "viewer") return undefined;
  return session && refusalFor(session.role, needs);
}

/** A viewer sees the controls of higher roles turned off. An analyst does not see them at all. */
export function useIsHidden(needs: Role): boolean {
  return useIsAnalyst() && (needs === "operator" || needs === "admin");
}
