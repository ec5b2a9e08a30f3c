"use client";

import type { PointerEvent, ReactNode } from "react";

/**
 * Live content changes a dialog's height, and a button that moves during a press loses the click. So the dialog keeps
 * its height during a press. It does not shrink until the pointer leaves, or a double click would end outside it.
 */
function holdStill({ currentTarget: footer }: PointerEvent<HTMLElement>): void {
  const form = footer.closest("form");
  if (!form) return;
  form.style.height = `${form.offsetHeight}px`;
  form.style.minHeight = `min(${form.offsetHeight}px, 100dvh - 1.5rem)`;
  const press = new AbortController();
  function release(): void {
    form?.style.removeProperty("height");
    press.abort();
  }
  for (const end of ["pointerup", "pointercancel"]) addEventListener(end, release, { signal: press.signal });
  footer.addEventListener("pointerleave", () => form.style.removeProperty("min-height"), { once: true });
}

export function DialogFooter({ children }: { children: ReactNode }): ReactNode {
  return (
    <div
      onPointerDown={holdStill}
      className="mt-auto flex flex-wrap justify-end gap-2 border-t bg-canvas px-4 py-3 *:max-w-full [&>button]:h-auto [&>button]:min-h-8 [&>button]:whitespace-normal"
    >
      {children}
    </div>
  );
}
