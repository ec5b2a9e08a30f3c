"use client";

import { useEffect, useRef, type ReactNode } from "react";

const FOCUSABLE = "a[href], button, input, select, textarea, [tabindex]";

/** The part of a dialog that scrolls. After each of its `submits`, the first field that is refused comes into sight. */
export function DialogBody({ submits, children }: { submits: number; children: ReactNode }): ReactNode {
  const ref = useRef<HTMLDivElement>(null);

  // With nothing in it to focus, a keyboard could not scroll it.
  useEffect(() => {
    const body = ref.current;
    if (!body) return;
    const observer = new ResizeObserver(() => {
      if (body.scrollHeight > body.clientHeight && !body.querySelector(FOCUSABLE)) body.tabIndex = 0;
    });
    observer.observe(body);
    return () => observer.disconnect();
  }, []);

  useEffect(() => {
    const body = ref.current;
    if (!body || submits === 0) return;
    // The server's refusal comes later. Once the user types, the body must hold still.
    const observer = new MutationObserver(reveal);
    const stop = (): void => observer.disconnect();
    function reveal(): void {
      const field = body?.querySelector("[aria-invalid=true]");
      if (!field) return;
      field.scrollIntoView({ block: "center" });
      stop();
    }
    observer.observe(body, { subtree: true, childList: true, attributeFilter: ["aria-invalid"] });
    body.addEventListener("input", stop);
    reveal();
    return () => {
      stop();
      body.removeEventListener("input", stop);
    };
  }, [submits]);

  return (
    <div ref={ref} className="dialog-body">
      {children}
    </div>
  );
}
