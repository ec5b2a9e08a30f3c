"use client";

import type { CollectorView } from "@/lib/features/events/model/api";
import { formatCount, plural } from "@/lib/model/text/words";
import { ArrowDownToLine, PowerOff } from "lucide-react";
import type { ReactNode } from "react";
import { Badge, Button, NodeLink, Notice, Panel, StateBadge, Time } from "../ui";
import { useFlush } from "./actions";
import { BufferFills } from "./buffer-fills";
import { Countdown } from "./countdown";
import { PastFlushes, ReasonBadge } from "./past-flushes";
import { CAUSES } from "./wording";

function NextFlush({ collector }: { collector: CollectorView }): ReactNode {
  const { state, nextFlush: next, buffered, reportedAt } = collector;
  if (state !== "running") {
    return (
      <>
        {state === "stopped" ? "Stopped" : "Last heard from"} at <Time at={reportedAt} />.
        {buffered > 0 && ` It held ${plural(buffered, "event")}, which a crash would have lost.`}
      </>
    );
  }
  if (!next)
    return (
      <span className="text-muted">
        {buffered > 0 ? "Writing to staging." : "Nothing is waiting to be flushed."}
      </span>
    );
  if (collector.retry) return "The next flush waits for the one that is failing.";
  return (
    <>
      Next flush{" "}
      <strong className="font-semibold">
        <Countdown to={next.at} />
      </strong>
      , as <ReasonBadge reason={next.reason} />
      {next.latestAt > next.at && ", if no more events come"}
      {next.latestAt > next.at && (
        <span className="block text-xs text-muted">
          If they keep coming: <Countdown to={next.latestAt} /> as overdue, or once full.
        </span>
      )}
    </>
  );
}

function Faults({ collector: { retry, drops, state } }: { collector: CollectorView }): ReactNode {
  return (
    <>
      {retry && state === "running" && (
        <Notice tone="warn">
          A flush has failed {plural(retry.failures, "time")}, and is tried again <Countdown to={retry.at} />:{" "}
          {retry.error}
        </Notice>
      )}
      {drops.map(({ cause, count, at, detail }) => (
        <Notice key={cause} tone="warn">
          {plural(count, "event was", "events were")} dropped, the latest at <Time at={at} />: {CAUSES[cause]}
          .{detail && <span className="block text-xs text-muted">{detail}</span>}
        </Notice>
      ))}
    </>
  );
}

export function CollectorPanel({ collector }: { collector: CollectorView }): ReactNode {
  const { name, kind, state, accepted, dropped, nextFlush } = collector;
  const flush = useFlush(collector);
  const running = state === "running";
  const actions = running ? (
    <Button
      size="sm"
      icon={ArrowDownToLine}
      aria-label={`Flush ${name}`}
      disabled={!nextFlush}
      busy={flush.busy}
      onClick={() => flush.run()}
    >
      Flush
    </Button>
  ) : state === "lost" ? (
    <StateBadge state="lost" />
  ) : (
    <Badge icon={PowerOff}>Stopped</Badge>
  );
  const title =
    kind === "node" ? (
      <>
        node <NodeLink name={name} />
      </>
    ) : (
      name
    );
  return (
    <Panel title={title} actions={actions}>
      <div className="flex flex-col gap-2.5">
        {running && <BufferFills collector={collector} />}
        <p className="min-h-9.5">
          <NextFlush collector={collector} />
        </p>
        <PastFlushes collector={collector} />
        <p className="text-xs text-muted">
          Since it started: {formatCount(accepted)} tracked, {formatCount(dropped)} dropped.
        </p>
        <Faults collector={collector} />
      </div>
    </Panel>
  );
}
