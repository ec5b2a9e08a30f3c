import type { Overview } from "@/lib/features/overview/model";
import { formatDuration } from "@/lib/model/duration";
import { besidesPlaces, poolToWatch } from "@/lib/model/nodes/pool-use";
import { formatCount, plural } from "@/lib/model/text/words";
import type { ReactNode } from "react";
import { url } from "../api/url";
import { Duration, Figure, Figures, None } from "../ui";
import { useNodes } from "../workers/use-nodes";
import { failedJobsUrl } from "./use-overview";

export function HeadlineFigures({ overview }: { overview: Overview }): ReactNode {
  const { queueLength, failedJobs, failedDeliveries, missedDeliveries, bufferLag } = overview;
  // Counted from the same reply as the cells below, so that the two never disagree.
  const watched = poolToWatch(useNodes().data?.items ?? []);
  const waiting = queueLength.count > 0;
  const warnIf = (condition: boolean): "warn" | undefined => (condition ? "warn" : undefined);
  return (
    <Figures>
      <Figure
        label="Busy workers"
        href={url("/workers", { query: { pool: watched?.pool } })}
        tone={warnIf(waiting && watched !== undefined && watched.busy === watched.size)}
        note={watched && `in pool ${watched.pool}${besidesPlaces(watched)}`}
      >
        {watched ? (
          <>
            {formatCount(watched.busy)}{" "}
            <span className="text-sm font-normal text-muted">of {formatCount(watched.size)}</span>
          </>
        ) : (
          <None />
        )}
      </Figure>
      <Figure label="Queue length" href={url("/triggers")} note="due and not started">
        {formatCount(queueLength.count, queueLength.capped)}
      </Figure>
      <Figure label="Mean age" href={url("/queues")} note="of those waiting">
        <Duration ms={waiting ? overview.meanAgeMs : null} />
      </Figure>
      <Figure
        label="Oldest age"
        href={url("/triggers")}
        note="of those waiting"
        tone={warnIf(overview.oldestAgeMs > overview.stuckAfterMs)}
      >
        <Duration ms={waiting ? overview.oldestAgeMs : null} />
      </Figure>
      <Figure
        label="Failed jobs"
        href={failedJobsUrl(overview.now)}
        note="last hour, not rerun"
        tone={warnIf(failedJobs.count > 0)}
      >
        {formatCount(failedJobs.count, failedJobs.capped)}
      </Figure>
      <Figure
        label="Failed deliveries"
        href={url("/deliveries")}
        note={`and ${formatCount(missedDeliveries.count, missedDeliveries.capped)} missed, last 7 days`}
        tone={warnIf(failedDeliveries.count + missedDeliveries.count > 0)}
      >
        {formatCount(failedDeliveries.count, failedDeliveries.capped)}
      </Figure>
      <Figure
        label="Buffer lag"
        href={url("/events")}
        note={
          bufferLag.dropped > 0
            ? `${plural(bufferLag.dropped, "event")} dropped`
            : `${(bufferLag.lagMs ?? 0) > bufferLag.worstCaseMs ? "settings allow" : "worst case"} ${formatDuration(bufferLag.worstCaseMs)}`
        }
        tone={warnIf(bufferLag.late || bufferLag.dropped > 0)}
      >
        <Duration ms={bufferLag.lagMs} />
      </Figure>
    </Figures>
  );
}
