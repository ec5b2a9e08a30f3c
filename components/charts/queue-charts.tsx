import type { Series, SeriesPoint } from "@/lib/features/look-back/model/series";
import { formatDuration } from "@/lib/model/duration";
import type { ReactNode } from "react";
import { formatRate } from "../ui";
import { ChartFrame } from "./chart-frame";
import { TimeChart, type ChartExtras, type ChartSeries } from "./time-chart";

const AGES: ChartSeries<SeriesPoint>[] = [
  { label: "Mean", color: "var(--color-busy)", value: (point) => point.meanAgeMs },
  { label: "Oldest", color: "var(--color-muted)", dashed: true, value: (point) => point.oldestAgeMs },
];

type Outcomes = Pick<SeriesPoint, "at" | "completed" | "failed" | "killed">;

const OUTCOMES: ChartSeries<Outcomes>[] = [
  {
    label: "Completed",
    color: "color-mix(in srgb, var(--color-ok) 55%, var(--color-surface))",
    value: (point) => point.completed,
  },
  { label: "Failed or killed", color: "var(--color-bad)", value: (point) => point.failed + point.killed },
];

export function ThroughputChart({
  points,
  stepMs,
  ...extras
}: { points: Outcomes[]; stepMs: number } & ChartExtras): ReactNode {
  return (
    <ChartFrame title="Throughput" note={`attempts per ${formatDuration(stepMs)}`} series={OUTCOMES}>
      <TimeChart
        label="Throughput"
        kind="bar"
        points={points}
        series={OUTCOMES}
        format={formatRate}
        {...extras}
      />
    </ChartFrame>
  );
}

/** Queue age beside throughput. */
export function QueueCharts({ points, stepMs, ...extras }: Series & ChartExtras): ReactNode {
  return (
    <div className="grid max-md:divide-y md:grid-cols-2 md:divide-x">
      <ChartFrame title="Queue age" series={AGES}>
        <TimeChart
          label="Queue age"
          kind="line"
          unit="ms"
          points={points}
          series={AGES}
          format={formatDuration}
          {...extras}
        />
      </ChartFrame>
      <ThroughputChart points={points} stepMs={stepMs} {...extras} />
    </div>
  );
}
