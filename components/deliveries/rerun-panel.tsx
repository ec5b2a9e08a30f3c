"use client";

import type { ReactNode } from "react";
import { useLive } from "../api/use-live";
import { BulkProgress, StopButton } from "../bulk/bulk-progress";
import { formatTime, Loaded, Panel } from "../ui";

/** The head of a bulk rerun's own page. */
export function RerunPanel({ id }: { id: string }): ReactNode {
  const query = useLive("/bulk/:id", { params: { id } });
  const bulk = query.data;
  return (
    <Panel
      title={`Bulk rerun ${id}`}
      note={bulk && `Started by ${bulk.actor}, ${formatTime(bulk.startedAt)}`}
      actions={bulk?.state === "running" && <StopButton id={id} size="sm" />}
    >
      <Loaded query={query} rows={2}>
        {(loaded) => <BulkProgress bulk={loaded} />}
      </Loaded>
    </Panel>
  );
}
