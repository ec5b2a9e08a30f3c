import type { Session } from "@/lib/server/access/model/session";
import { createContext, use } from "react";
import { createStore, useStore } from "../ui/store";

// A store, so that a table of buttons adds no observers to the query.
export const currentSession = createStore<Session | undefined>(undefined);

/** Whether the server rendered the page for an analyst. It holds until the session has been read. */
export const RenderedForAnalyst = createContext(false);

export function useIsAnalyst(): boolean {
  const [session, rendered] = [useStore(currentSession), use(RenderedForAnalyst)];
  return session ? session.role === "analyst" : rendered;
}
