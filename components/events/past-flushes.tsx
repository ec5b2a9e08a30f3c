"use client";

import type { CollectorView, FlushView } from "@/lib/features/events/model/api";
import { FLUSH_REASONS, type FlushReason } from "@/lib/features/events/model/collector";
import { formatCount } from "@/lib/model/text/words";
import { useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { Badge, Duration, Segments, Time } from "../ui";
import { REASONS } from "./wording";

export function ReasonBadge({ reason }: { reason: FlushReason }): ReactNode {
  return <Badge title={REASONS[reason]}>{reason}</Badge>;
}

function FlushOutcome({ flush: { state, delayMs } }: { flush: FlushView }): ReactNode {
  if (state === "stored") return <Duration ms={delayMs} />;
  return (
    <span className={state === "dropped" ? "text-bad" : "text-busy"}>
      {state === "dropped" ? "Dropped" : "In staging"}
    </span>
  );
}

export function PastFlushes({
  collector: { name, flushes, flushCounts },
}: {
  collector: CollectorView;
}): ReactNode {
  const [chosen, setChosen] = useQueryState("reason", { defaultValue: "" });
  const shown = flushes.filter(({ reason }) => !chosen || reason === chosen);
  const options = FLUSH_REASONS.map((reason) => ({
    value: reason,
    label: `${reason} ${formatCount(flushCounts[reason])}`,
  }));
  return (
    <div className="flex flex-col items-start gap-1.5">
      <Segments
        label="Past flushes by reason"
        options={[{ value: "", label: "All" }, ...options]}
        value={chosen}
        onChange={(reason) => void setChosen(reason)}
      />
      <div
        role="group"
        aria-label={`Latest flushes of ${name}`}
        tabIndex={0}
        className="h-32 w-full overflow-y-auto"
      >
        <table aria-label="Past flushes" className="w-full table-fixed text-xs">
          <thead className="sticky top-0 bg-surface text-left text-muted *:*:h-6 *:*:font-medium">
            <tr>
              <th scope="col">Flushed</th>
              <th scope="col">Reason</th>
              <th scope="col" className="text-right">
                Events
              </th>
              <th scope="col" className="pr-1 text-right" title="From its oldest event to the event table">
                Delay
              </th>
            </tr>
          </thead>
          <tbody>
            {shown.map((flush) => (
              <tr key={flush.number} className="h-6.5 border-t">
                <td className="truncate">
                  <Time at={flush.at} />
                </td>
                <td>
                  <ReasonBadge reason={flush.reason} />
                </td>
                <td className="text-right">{formatCount(flush.count)}</td>
                <td className="pr-1 text-right">
                  <FlushOutcome flush={flush} />
                </td>
              </tr>
            ))}
          </tbody>
        </table>
        {shown.length === 0 && (
          <p className="border-t pt-8 text-center text-xs text-muted">
            {chosen ? `None of its latest flushes was ${chosen}.` : "It has not flushed yet."}
          </p>
        )}
      </div>
    </div>
  );
}
