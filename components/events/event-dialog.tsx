"use client";

import type { TrackedEvent } from "@/lib/features/events/model/api";
import { formatBytes } from "@/lib/model/text/bytes";
import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api } from "../api/client";
import { CopyButton, Dialog, Duration, Empty, Fact, Facts, JsonViewer, Loaded, Panel, Time } from "../ui";

export function delayOf({ at, storedAt }: TrackedEvent): number {
  return Date.parse(storedAt) - Date.parse(at);
}

/** Lists hold only the start of an event's data, so the whole is read here. */
export function EventDialog({ event }: { event: TrackedEvent }): ReactNode {
  const { id, name, at, collector, bytes } = event;
  const query = useQuery({
    queryKey: ["event", id],
    queryFn: () => api.get("/events", { query: { id, from: at, to: new Date(Date.parse(at) + 1) } }),
  });
  const whole = query.data?.items[0];
  return (
    <Dialog wide title={name}>
      <Facts>
        <Fact label="Tracked">
          <Time at={at} />
        </Fact>
        <Fact label="In the table after">
          <Duration ms={delayOf(event)} />
        </Fact>
        <Fact label="Collector">{collector}</Fact>
        {event.jobId && (
          <Fact label="Job">
            #{event.jobId}
            {event.attempt && `, attempt ${event.attempt}`}
          </Fact>
        )}
      </Facts>
      <Panel
        flush
        title="Data"
        note={formatBytes(bytes)}
        actions={whole && <CopyButton what="data" text={() => JSON.stringify(whole.data, null, 2)} />}
      >
        <Loaded query={query} rows={2}>
          {() =>
            whole ? (
              <JsonViewer label="Data as JSON" value={whole.data} />
            ) : (
              <Empty title="It has passed retention" />
            )
          }
        </Loaded>
      </Panel>
    </Dialog>
  );
}
