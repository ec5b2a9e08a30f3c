import { useEffect } from "react";
import { useIsAnalyst } from "../api/session-store";
import { useOpenFindings, useUnmutedFindings } from "../findings/use-findings";
import { useEngineState } from "./use-engine-state";

const HIDDEN_POLL_MS = 15_000;

/** Puts the number of open findings and the environment in front of the tab's title: "(2) [staging] Queues · Signalbox". */
export function useTitle(): void {
  const count = useUnmutedFindings().length;
  const environment = useEngineState()?.environment;
  // A title is read back with its white space collapsed.
  const prefix = `${count ? `(${count}) ` : ""}${environment ? `[${environment}] ` : ""}`.replace(
    /\s+/g,
    " ",
  );
  useEffect(() => {
    if (!prefix) return;
    function retitle(): void {
      if (document.title && !document.title.startsWith(prefix)) document.title = prefix + document.title;
    }
    retitle();
    // Next writes the title afresh at each navigation, and may put it in the body.
    const observer = new MutationObserver(retitle);
    observer.observe(document, { childList: true, subtree: true });
    return () => {
      observer.disconnect();
      if (document.title.startsWith(prefix)) document.title = document.title.slice(prefix.length);
    };
  }, [prefix]);

  // A hidden tab hears no changes, and its title is all that shows of it.
  const { refetch } = useOpenFindings();
  const analyst = useIsAnalyst();
  useEffect(() => {
    if (analyst) return;
    const timer = setInterval(() => document.hidden && void refetch(), HIDDEN_POLL_MS);
    return () => clearInterval(timer);
  }, [analyst, refetch]);
}
