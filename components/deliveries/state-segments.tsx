"use client";

import type { DeliverySummary } from "@/lib/features/subscriptions/model/deliveries";
import type { Count } from "@/lib/model/api/common";
import { formatCount } from "@/lib/model/text/words";
import type { ReactNode } from "react";
import { Segments, sentenceCase, type Option } from "../ui";

export const UNDELIVERED = "failed,missed";
/** In the page's URL these two stand beside the states. The API knows them as no filter, and as `late`. */
export const ALL = "all";
export const LATE = "late";

interface StateSegmentsProps {
  value: string;
  summary: DeliverySummary | undefined;
  onChange: (value: string) => void;
}

export function StateSegments({ value, summary, onChange }: StateSegmentsProps): ReactNode {
  function option(value: string, name: string, counts: (Count | undefined)[]): Option {
    const total = counts.reduce((sum, each) => sum + (each?.count ?? 0), 0);
    const capped = counts.some((each) => each?.capped);
    const label = (
      <>
        {name}
        <span className="min-w-3 font-normal">{summary && formatCount(total, capped)}</span>
      </>
    );
    return { value, label };
  }
  const states = summary?.states;
  const options = [
    option(UNDELIVERED, "Failed and missed", [states?.failed, states?.missed]),
    option(LATE, "Late", [summary?.late]),
    ...(["failed", "missed", "pending", "delivered", "skipped"] as const).map((state) =>
      option(state, sentenceCase(state), [states?.[state]]),
    ),
    option(ALL, "All", Object.values(states ?? {})),
  ];
  return (
    <div>
      <Segments label="State" options={options} value={value} onChange={onChange} />
    </div>
  );
}
