"use client";

import { formatDuration } from "@/lib/model/duration";
import { Rewind } from "lucide-react";
import type { ReactNode } from "react";
import { useNames } from "../api/use-catalogue";
import { useLive } from "../api/use-live";
import { QueueCharts } from "../charts/queue-charts";
import { Empty, LoadedPanel, Page, Panel, rangeJoint, SelectFilter, Time, useFilters } from "../ui";
import { HoldersPanel } from "./holders-panel";
import { MarkersPanel, toMarks } from "./markers-panel";
import { RangeBar } from "./range-bar";
import { TaskTrendPanel } from "./task-trend-panel";
import { TasksPanel } from "./tasks-panel";
import { useRange } from "./use-range";

export function LookBackView(): ReactNode {
  const { range, scope, everyMs } = useRange();
  const query = useLive("/look-back", { query: { ...range, queue: scope.queue }, everyMs });
  const markers = useLive("/look-back/markers", { query: range, everyMs: 5000 });
  const filters = useFilters(["queue"]);
  const queues = useNames("/queues");
  const { data } = query;
  const extras = { lookBack: scope, marks: toMarks(markers.data?.items ?? []) };
  return (
    <Page
      title="Look-back"
      description={
        data ? (
          <>
            <Time at={data.from} /> {rangeJoint(data.from, data.to)} <Time at={data.to} />, in steps of{" "}
            {formatDuration(data.stepMs)}. Drag across any chart to look closer.
          </>
        ) : (
          "What held the workers, and what happened meanwhile."
        )
      }
    >
      <RangeBar shown={data}>
        <SelectFilter filters={filters} name="queue" label="Queue" options={queues} />
      </RangeBar>
      {data ? (
        <div aria-busy={query.isPlaceholderData} className="flex flex-col gap-4 aria-busy:grayscale">
          {data.tasks.length > 0 ? (
            <HoldersPanel lookBack={data} extras={extras} />
          ) : (
            <Panel flush>
              <Empty icon={Rewind} title="No job ran in this range">
                Choose a longer one. Figures are kept for 400 days, in steps that widen with age.
              </Empty>
            </Panel>
          )}
          <Panel title="Queues" note={scope.queue ? `Queue ${scope.queue}` : "All queues"} flush>
            <QueueCharts points={data.points} stepMs={data.stepMs} {...extras} />
          </Panel>
          <MarkersPanel query={markers} shown={data} />
          {scope.task && <TaskTrendPanel key={scope.task} task={scope.task} shown={data} extras={extras} />}
          {data.tasks.length > 0 && <TasksPanel lookBack={data} outdated={query.isPlaceholderData} />}
        </div>
      ) : (
        <LoadedPanel query={query} />
      )}
    </Page>
  );
}
