import type { TaskTrend } from "@/lib/features/look-back/model/api";
import type { ReactNode } from "react";
import { ThroughputChart } from "../charts/queue-charts";
import type { ChartExtras } from "../charts/time-chart";
import { PercentileChart, WorkersHeldChart } from "../look-back/trend-charts";
import { Loaded, Panel, type Loadable } from "../ui";

interface TaskChartsProps {
  task: string;
  query: Loadable<TaskTrend>;
  extras: ChartExtras;
  of: "runs" | "waits";
  usualMs?: number | null;
}

/** Two charts side by side: how the task's attempts went, or how they came by their workers. */
export function TaskCharts({ task, query, extras, of, usualMs }: TaskChartsProps): ReactNode {
  return (
    <Panel flush>
      <h2 className="sr-only">{of === "runs" ? "Attempts over time" : "Waits and workers over time"}</h2>
      <div className="min-h-54">
        <Loaded query={query}>
          {({ points, stepMs }) => (
            <div className="grid max-md:divide-y md:grid-cols-2 md:divide-x">
              {of === "runs" ? (
                <>
                  <PercentileChart of="duration" points={points} usualMs={usualMs} {...extras} />
                  <ThroughputChart points={points} stepMs={stepMs} {...extras} />
                </>
              ) : (
                <>
                  <PercentileChart of="wait" points={points} {...extras} />
                  <WorkersHeldChart task={task} points={points} {...extras} />
                </>
              )}
            </div>
          )}
        </Loaded>
      </div>
    </Panel>
  );
}
