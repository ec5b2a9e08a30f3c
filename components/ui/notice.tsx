import clsx from "clsx";
import { CircleAlert, CircleCheck, Info, TriangleAlert, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { TONE_FILL, TONE_TEXT, type Tone } from "./tone";

export const TONE_ICON: Record<Tone, LucideIcon> = {
  ok: CircleCheck,
  busy: Info,
  neutral: Info,
  warn: TriangleAlert,
  bad: CircleAlert,
};

interface NoticeProps {
  tone?: Tone;
  action?: ReactNode;
  /** With a margin, for the inside of a flush panel. */
  inset?: boolean;
  children: ReactNode;
}

/** A sentence or two that must be read. A `bad` one is announced. */
export function Notice({ tone = "neutral", action, inset, children }: NoticeProps): ReactNode {
  const Icon = TONE_ICON[tone];
  return (
    <div
      role={tone === "bad" ? "alert" : undefined}
      className={clsx("flex items-start gap-2 rounded-md px-3 py-2", inset && "m-3", TONE_FILL[tone])}
    >
      <Icon aria-hidden className={clsx("mt-0.5 size-4 shrink-0", TONE_TEXT[tone])} />
      <div className="min-w-0 grow wrap-anywhere">{children}</div>
      {action}
    </div>
  );
}

export function Code({ children }: { children: ReactNode }): ReactNode {
  return (
    <code className="rounded bg-sunken px-1 py-px font-mono text-xs wrap-anywhere text-ink [unicode-bidi:isolate]">
      {children}
    </code>
  );
}

export function Kbd({ children }: { children: ReactNode }): ReactNode {
  return (
    <kbd className="rounded border bg-sunken px-1.5 font-sans text-xs whitespace-nowrap text-muted">
      {children}
    </kbd>
  );
}
