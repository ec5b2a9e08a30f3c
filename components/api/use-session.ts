import { useEffect } from "react";
import { refusalFor, type Role, type Session } from "@/lib/server/access/model/session";
import { createStore, useStore } from "../ui/store";
import { useLive } from "./use-live";

// A store, so that a table of buttons adds no observers to the query.
const current = createStore<Session | undefined>(undefined);

/** The shell calls this, once. A change of role then shows in every open page. */
export function useSessionWatch(): void {
  const { data } = useLive("/session", { everyMs: 1000 });
  useEffect(() => current.set(data), [data]);
}

export function useSession(): Session | undefined {
  return useStore(current);
}

/** Why whoever is signed in may not do what needs this role. The server decides; this only says so sooner. */
export function useRefusal(needs: Role): string | undefined {
  const session = useSession();
  return session && refusalFor(session.role, needs);
}
