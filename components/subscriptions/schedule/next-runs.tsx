"use client";

import { inLabels } from "@/lib/model/text/field-labels";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api } from "../../api/client";
import { formatTime, formatUtc, RelativeTime } from "../../ui";

const LABELS = [
  { label: "On a day off", names: ["onHoliday"] },
  { label: "Starts", names: ["startAt"] },
  { label: "Ends", names: ["endAt"] },
];

interface NextRunsProps {
  query: Record<string, string | number | undefined>;
  /** Of the clocks that the runs are shown on. */
  timezone: string;
  valid: boolean;
  /** Shown in place of the runs of a schedule that is not valid. */
  otherwise: string;
}

export function NextRuns({ query, timezone, valid, otherwise }: NextRunsProps): ReactNode {
  const { data, error } = useQuery({
    queryKey: ["schedule-preview", query, timezone],
    queryFn: async () => ({
      timezone,
      ...(await api.get("/schedules/preview", { query: { ...query } })),
    }),
    enabled: valid,
    placeholderData: keepPreviousData,
    refetchInterval: 5000,
    gcTime: 0,
  });
  const preview = valid && !error ? data : undefined;
  const inZone = new Intl.DateTimeFormat("en-US", {
    timeZone: preview?.timezone,
    hourCycle: "h23",
    weekday: "short",
    year: "numeric",
    month: "short",
    day: "numeric",
    hour: "2-digit",
    minute: "2-digit",
    second: preview?.next.some((at) => !at.endsWith(":00.000Z")) ? "2-digit" : undefined,
  });
  const dayInZone = new Intl.DateTimeFormat("en-US", {
    timeZone: preview?.timezone,
    weekday: "short",
    month: "short",
    day: "numeric",
  });
  const movedFrom = new Map(preview?.moved?.map(({ at, from }) => [at, dayInZone.format(new Date(from))]));
  return (
    <section aria-label="Next runs" className="min-h-44 rounded-md bg-sunken p-3">
      <p aria-live="polite" className="font-medium">
        {preview?.description ??
          (error && inLabels(error.message, LABELS).message) ??
          (valid ? "" : otherwise)}
      </p>
      {preview && (
        <p className="mb-2 text-xs text-muted">
          {preview.next.length > 0
            ? `Next runs, on the clocks of ${preview.timezone}`
            : "It has ended: no run is left before its end."}
        </p>
      )}
      <ol>
        {preview?.next.map((at) => (
          <li key={at} className="flex flex-wrap justify-between gap-x-3">
            <span title={`${formatUtc(at)}, or ${formatTime(at)} in your zone`}>
              {inZone.format(new Date(at))}
            </span>
            <span className="text-muted">
              {movedFrom.has(at) ? `in place of ${movedFrom.get(at)}` : <RelativeTime at={at} />}
            </span>
          </li>
        ))}
      </ol>
      {preview?.warning && <p className="mt-2 text-xs text-warn">{preview.warning}</p>}
    </section>
  );
}
