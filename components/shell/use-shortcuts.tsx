import { useRouter } from "next/navigation";
import { useEffect } from "react";
import { url } from "../api/url";
import { hasUnsavedWork, showDialog } from "../ui";
import { HelpDialog } from "./help-dialog";
import { Palette } from "./palette";
import { loadSingleKeys, singleKeys } from "./single-keys";
import { useViews } from "./use-views";

const CHORD_MS = 1500;
const TAKES_KEYS = "input:not([type=checkbox]), textarea, select, [role=dialog], [role=menu]";

export function useShortcuts(): void {
  const router = useRouter();
  const views = useViews();
  useEffect(() => {
    loadSingleKeys();
    let chordUntil = 0;
    function actionFor(event: KeyboardEvent): (() => void) | undefined {
      if (event.ctrlKey || event.metaKey)
        return event.key === "k" ? () => showDialog(<Palette />) : undefined;
      if (
        event.altKey ||
        !singleKeys.get() ||
        (event.target instanceof Element && event.target.closest(TAKES_KEYS))
      )
        return undefined;
      const view = event.timeStamp < chordUntil && views.find(({ key }) => key === event.key);
      chordUntil = event.key === "g" ? event.timeStamp + CHORD_MS : 0;
      if (view) return () => router.push(url(view.path));
      if (event.key === "?") return () => showDialog(<HelpDialog />);
      if (event.key !== "/") return undefined;
      const filter = document.querySelector<HTMLElement>("[data-filter], [role=search] select");
      return () => (filter ? filter.focus() : showDialog(<Palette />));
    }
    function onKeyDown(event: KeyboardEvent): void {
      const action = actionFor(event);
      if (!action) return;
      event.preventDefault();
      // Another dialog or view would take the place of the one that holds it.
      if (!hasUnsavedWork()) action();
    }
    document.addEventListener("keydown", onKeyDown);
    return () => document.removeEventListener("keydown", onKeyDown);
  }, [router, views]);
}
