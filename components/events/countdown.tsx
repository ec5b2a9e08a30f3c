"use client";

import { formatDuration } from "@/lib/model/duration";
import type { ReactNode } from "react";
import { formatUtc, useNow } from "../ui";

/** "in 7 s", ticking. A time that has passed is about to be replaced by the next reply. */
export function Countdown({ to }: { to: string }): ReactNode {
  const leftMs = Date.parse(to) - useNow();
  return (
    <time dateTime={to} title={formatUtc(to)} className="whitespace-nowrap">
      {leftMs <= 1000 ? "within 1 s" : `in ${formatDuration(Math.ceil(leftMs / 1000) * 1000)}`}
    </time>
  );
}

/** To the next of the times that come every `everyMs` from `from` on. */
export function RepeatingCountdown({ from, everyMs }: { from: string; everyMs: number }): ReactNode {
  const passed = Math.max(0, Math.ceil((useNow() - Date.parse(from)) / everyMs));
  return <Countdown to={new Date(Date.parse(from) + passed * everyMs).toISOString()} />;
}
