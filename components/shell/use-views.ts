import { mayOpen } from "@/lib/server/access/model/session";
import { useIsAnalyst } from "../api/session-store";
import { VIEWS, type View } from "./views";

const ANALYST_VIEWS = VIEWS.filter(({ path }) => mayOpen("analyst", path));

/** The views that whoever is signed in may open. */
export function useViews(): View[] {
  return useIsAnalyst() ? ANALYST_VIEWS : VIEWS;
}
