"use client";

import { useEffect, useEffectEvent, useRef, type ReactNode } from "react";
import { Button } from "../button";

let holders = 0;

/** Whether an open dialog holds something that closing it would lose. */
export function hasUnsavedWork(): boolean {
  return holders > 0;
}

/**
 * While `unsaved`, `hasUnsavedWork` says so, and the browser asks before it leaves the console. Within the console,
 * its Back and Forward buttons call `onTraverse` and go nowhere. A browser lets a second press in a row through.
 */
export function useUnsavedWork(unsaved: boolean, onTraverse: () => void): void {
  const stay = useEffectEvent((event: NavigateEvent): void => {
    if (event.navigationType !== "traverse" || !event.cancelable) return;
    event.preventDefault();
    onTraverse();
  });
  useEffect(() => {
    if (!unsaved) return;
    const stop = new AbortController();
    const { signal } = stop;
    holders += 1;
    addEventListener("beforeunload", (event) => event.preventDefault(), { signal });
    globalThis.navigation?.addEventListener("navigate", (event) => stay(event), { signal });
    return () => {
      holders -= 1;
      stop.abort();
    };
  }, [unsaved]);
}

const WORDING = {
  form: { question: "Discard what you have entered?", discard: "Discard", keep: "Keep editing" },
  secret: { question: "Close this? It cannot be shown again.", discard: "Close it", keep: "Keep it open" },
};

interface DiscardQuestionProps {
  about: keyof typeof WORDING;
  onDiscard: () => void;
  onKeep: () => void;
}

/** It takes the focus to its harmless button, and gives it back afterwards. */
export function DiscardQuestion({ about, onDiscard, onKeep }: DiscardQuestionProps): ReactNode {
  const { question, discard, keep } = WORDING[about];
  const keepButton = useRef<HTMLButtonElement>(null);
  useEffect(() => {
    const before = document.activeElement;
    const button = keepButton.current;
    button?.focus();
    return () => {
      // Unless the user has already gone on to another field.
      const focusLost = document.activeElement?.matches("body, [role=dialog]");
      if (focusLost && before instanceof HTMLElement) before.focus({ preventScroll: true });
    };
  }, []);
  return (
    <div
      role="group"
      aria-label={question}
      className="flex flex-wrap items-center justify-end gap-2 border-t bg-warn-soft px-4 py-2"
    >
      <p className="grow font-medium max-sm:w-full">{question}</p>
      <Button size="sm" variant="danger" needs="viewer" onClick={onDiscard}>
        {discard}
      </Button>
      <Button size="sm" ref={keepButton} onClick={onKeep}>
        {keep}
      </Button>
    </div>
  );
}
