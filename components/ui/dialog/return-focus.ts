/** The control last used outside any dialog, then each element around it: a live row may be gone when a dialog closes. */
let lastUsed: HTMLElement[] = [];

function remember({ target }: Event): void {
  if (!(target instanceof Element) || target.closest("[role=dialog], [data-radix-focus-guard]")) return;
  // A menu's items go with it, so its button stands for them.
  const menuButtonId = target.closest("[role=menu]")?.getAttribute("aria-labelledby");
  const control = menuButtonId
    ? document.getElementById(menuButtonId)
    : target.closest<HTMLElement>("a, button, input, select, textarea, summary, [tabindex]");
  if (!control) return;
  lastUsed = [];
  for (let element: HTMLElement | null = control; element; element = element.parentElement)
    lastUsed.push(element);
}

/** Starts to note where focus should return to, and returns the way to stop. */
export function trackFocus(): () => void {
  const stop = new AbortController();
  // Safari does not focus a button that is clicked.
  for (const type of ["focusin", "pointerdown"])
    document.addEventListener(type, remember, { capture: true, signal: stop.signal });
  return () => stop.abort();
}

/** Focuses the control that opened a dialog or, if that is gone or disabled, the nearest thing around it. */
export function returnFocus(): void {
  if (document.querySelector("[role=dialog]")) return;
  const [control] = lastUsed;
  const nearest = lastUsed.find((element) => element.isConnected && !element.matches(":disabled"));
  if (!nearest) return;
  if (nearest !== control && !nearest.hasAttribute("tabindex")) {
    nearest.tabIndex = -1;
    nearest.addEventListener("blur", () => nearest.removeAttribute("tabindex"), { once: true });
  }
  nearest.focus({ preventScroll: nearest !== control });

  // The dialog's own action may remove the row a moment later.
  const watcher = new MutationObserver(() => {
    if (document.activeElement === nearest) return;
    watcher.disconnect();
    if (!nearest.isConnected && document.activeElement === document.body) returnFocus();
  });
  watcher.observe(document.body, { subtree: true, childList: true });
}
