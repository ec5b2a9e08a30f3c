import type { ReactNode } from "react";

/** With too little room, the name wraps out of sight whole, and is not cut. */
export function Logo(): ReactNode {
  return (
    <span className="flex h-6 flex-wrap items-center gap-x-1.5 overflow-clip text-base font-semibold tracking-tight">
      <svg aria-hidden viewBox="0 0 32 32" className="size-6">
        <rect x="7" y="1" width="18" height="30" rx="9" fill="#1b2029" stroke="#7d8796" strokeWidth="1.5" />
        <circle cx="16" cy="10.5" r="4.5" fill="#566070" />
        <circle cx="16" cy="21.5" r="4.5" fill="#3ecf8e" />
      </svg>
      Signalbox
    </span>
  );
}
