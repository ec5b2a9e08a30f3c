import type { CollectorView } from "@/lib/features/events/model/api";
import { formatBytes } from "@/lib/model/text/bytes";
import { formatCount } from "@/lib/model/text/words";
import clsx from "clsx";
import type { ReactNode } from "react";
import { sentenceCase } from "../ui";

/** Buffers that are yet to be made are drawn only up to this many in all. */
const PLACES_DRAWN = 10;

function Fill({ collector, index }: { collector: CollectorView; index: number }): ReactNode {
  const buffer = collector.buffers[index];
  const { events = 0, bytes = 0, state } = buffer ?? {};
  const share = Math.min(1, Math.max(events / collector.eventBufferSize, bytes / collector.maxBufferBytes));
  const fill = `${formatCount(events)} of ${formatCount(collector.eventBufferSize)} events, ${formatBytes(bytes)} of ${formatBytes(collector.maxBufferBytes)}`;
  return (
    <li title={fill} className={clsx("rounded-md border px-1 py-1 text-xs", !buffer && "border-dashed")}>
      <div className={clsx("truncate", state === "retrying" ? "text-warn" : "text-muted")}>
        {state ? sentenceCase(state) : "Unused"}
      </div>
      <div className={events > 0 ? "font-medium" : "text-muted"}>{buffer ? formatCount(events) : "–"}</div>
      <div
        role="meter"
        aria-label={`Buffer ${index + 1}`}
        aria-valuenow={Math.round(share * 100)}
        aria-valuetext={fill}
        className="my-0.5 h-1.5 overflow-clip rounded-full bg-line"
      >
        <div
          className={clsx("h-full", state === "retrying" ? "bg-warn" : "bg-busy", events > 0 && "min-w-1")}
          style={{ width: `${share * 100}%` }}
        />
      </div>
    </li>
  );
}

export function BufferFills({ collector }: { collector: CollectorView }): ReactNode {
  const { buffers, maxBuffers } = collector;
  const places = Math.max(buffers.length, Math.min(maxBuffers, PLACES_DRAWN));
  return (
    <ul aria-label="Buffers" className="grid grid-cols-[repeat(auto-fill,minmax(3.75rem,1fr))] gap-1.5">
      {Array.from({ length: places }, (_, index) => (
        <Fill key={index} index={index} collector={collector} />
      ))}
    </ul>
  );
}
