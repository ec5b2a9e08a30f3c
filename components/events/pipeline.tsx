import type { EventSettingsView, EventSummary } from "@/lib/features/events/model/api";
import { formatDuration } from "@/lib/model/duration";
import { formatCount, plural } from "@/lib/model/text/words";
import clsx from "clsx";
import { ChevronRight } from "lucide-react";
import type { ReactNode } from "react";
import { Duration, RelativeTime } from "../ui";
import { RepeatingCountdown } from "./countdown";

interface StageProps {
  title: string;
  count: number;
  unit: string;
  /** The first has no arrow into it. */
  first?: boolean;
  children: ReactNode;
}

function Stage({ title, count, unit, first, children }: StageProps): ReactNode {
  return (
    <section aria-label={title} className="relative min-w-0 bg-surface px-3 py-2.5 md:not-first:pl-6">
      {!first && (
        <ChevronRight
          aria-hidden
          className="absolute size-5 rounded-full border bg-surface p-0.5 text-muted max-md:-top-2.5 max-md:right-6 max-md:rotate-90 md:top-7 md:-left-2.5"
        />
      )}
      <h2 className="text-xs text-muted">{title}</h2>
      <p className="text-xl font-semibold tracking-tight">
        {formatCount(count)} <span className="text-sm font-normal tracking-normal text-muted">{unit}</span>
      </p>
      <p className="min-h-8 text-xs text-muted">{children}</p>
    </section>
  );
}

function Delay({ summary: { moved, lagMs, worstCaseMs, late } }: { summary: EventSummary }): ReactNode {
  // The settings bound only the waits. What the two writes take comes on top, and is known only by measuring.
  const scale = Math.max(worstCaseMs, moved.longestDelayMs ?? 0, lagMs ?? 0);
  const bars = [
    { label: "Waiting now", ms: lagMs, color: late ? "bg-warn" : "bg-busy" },
    { label: "Median", ms: moved.medianDelayMs, color: "bg-busy" },
    { label: "Longest", ms: moved.longestDelayMs, color: "bg-busy" },
    { label: "Worst case", ms: scale, color: "bg-muted" },
  ];
  return (
    <section aria-label="Delay" className="min-w-0 bg-surface px-3 py-2.5 md:col-span-3 xl:col-span-1">
      <h2 className="mb-1 text-xs text-muted">Delay to the table, last 5 min under these settings</h2>
      <dl>
        {bars.map(({ label, ms, color }) => (
          <div key={label} className="grid grid-cols-[5rem_1fr_4.5rem] items-center gap-2 text-xs">
            <dt className="text-muted">{label}</dt>
            <dd aria-hidden className="h-1.5 overflow-clip rounded-full bg-line">
              <div className={clsx("h-full", color)} style={{ width: `${((ms ?? 0) / scale) * 100}%` }} />
            </dd>
            <dd className="text-right font-medium">
              <Duration ms={ms} />
            </dd>
          </div>
        ))}
      </dl>
      <p className="truncate text-right text-xs text-muted">
        {formatDuration(worstCaseMs)} by the settings, plus{" "}
        {scale > worstCaseMs ? `${formatDuration(scale - worstCaseMs)} of delay` : "the writes"}
      </p>
    </section>
  );
}

/** The way from the buffers through staging to the table, and how long it takes. */
export function Pipeline({ summary, view }: { summary: EventSummary; view: EventSettingsView }): ReactNode {
  const { buffered, staged, moved, nextMoveAt } = summary;
  const { settings, worstCase } = view;
  return (
    <div className="grid gap-px overflow-clip rounded-lg border bg-line md:grid-cols-3 xl:grid-cols-[1fr_1fr_1fr_1.3fr]">
      <Stage first title="Buffers" count={buffered} unit="in memory">
        Flushed at {plural(settings.eventBufferSize, "event")}, within {formatDuration(worstCase.loneMs)} of
        the last event, or within {formatDuration(worstCase.bufferMs)} of the first.
      </Stage>
      <Stage title="Staging" count={staged.events} unit={`in ${plural(staged.flushes, "flush", "flushes")}`}>
        Moved every {formatDuration(settings.stagingInterval)}. The next move is{" "}
        <RepeatingCountdown from={nextMoveAt} everyMs={settings.stagingInterval} />.
      </Stage>
      <Stage title="Event table" count={moved.events} unit="in the last 5 min">
        {moved.lastAt ? (
          <>
            The latest arrived <RelativeTime at={moved.lastAt} />.
          </>
        ) : (
          "Events can be searched once they are here."
        )}
      </Stage>
      <Delay summary={summary} />
    </div>
  );
}
