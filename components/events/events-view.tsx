"use client";

import { formatDuration } from "@/lib/model/duration";
import type { ReactNode } from "react";
import { useLive } from "../api/use-live";
import { Loaded, Notice, Page } from "../ui";
import { EventActions } from "./actions";
import { Collectors } from "./collectors";
import { EventList } from "./event-list";
import { Pipeline } from "./pipeline";
import { useEventSettings } from "./use-event-settings";

export function EventsView(): ReactNode {
  const summaryQuery = useLive("/collectors/summary");
  const settingsQuery = useEventSettings();
  const [summary, view] = [summaryQuery.data, settingsQuery.data];
  return (
    <Page
      title="Event buffers"
      description="Where each tracked event is, and when it will reach the table."
      actions={<EventActions />}
    >
      {summary && view ? (
        <Pipeline summary={summary} view={view} />
      ) : (
        <Loaded<unknown> query={summary ? settingsQuery : summaryQuery} rows={3} />
      )}
      {view && summary?.late && (
        <Notice tone="warn">
          An event has waited {formatDuration(summary.lagMs ?? 0)}, longer than the settings allow. A
          collector whose flush is failing says so below. If events pile up in staging, Move now shows what
          stops the move.
        </Notice>
      )}
      <Collectors />
      <EventList aggregating={view?.settings.aggregationEnabled ?? true} />
    </Page>
  );
}
