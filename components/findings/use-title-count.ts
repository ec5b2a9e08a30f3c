import { useEffect } from "react";
import { useLoudFindings, useOpenFindings } from "./use-findings";

const HIDDEN_POLL_MS = 15_000;

/** Puts the number of open findings in front of the tab's title: "(2) Queues · Signalbox". */
export function useTitleCount(): void {
  const count = useLoudFindings().length;
  useEffect(() => {
    function retitle(): void {
      const title = `${count ? `(${count}) ` : ""}${document.title.replace(/^\(\d+\) /, "")}`;
      if (document.title && title !== document.title) document.title = title;
    }
    retitle();
    // Next writes the title afresh at each navigation, and may put it in the body.
    const observer = new MutationObserver(retitle);
    observer.observe(document, { childList: true, subtree: true });
    return () => observer.disconnect();
  }, [count]);

  // A hidden tab hears no changes, and its title is all that shows of it.
  const { refetch } = useOpenFindings();
  useEffect(() => {
    const timer = setInterval(() => document.hidden && void refetch(), HIDDEN_POLL_MS);
    return () => clearInterval(timer);
  }, [refetch]);
}
