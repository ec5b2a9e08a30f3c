import type { Series, SeriesPoint } from "@/lib/features/look-back/model/series";
import { formatDuration } from "@/lib/model/duration";
import type { ReactNode } from "react";
import { formatRate } from "../ui";
import { type ChartExtras, type ChartSeries } from "./time-chart";
import { TitledChart } from "./titled-chart";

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

type ThroughputProps = { points: Outcomes[]; stepMs: number } & ChartExtras;

export function ThroughputChart({ stepMs, ...chart }: ThroughputProps): ReactNode {
  const note = `attempts per ${formatDuration(stepMs)}`;
  return (
    <TitledChart title="Throughput" note={note} kind="bar" series={OUTCOMES} format={formatRate} {...chart} />
  );
}

/** Queue age beside throughput. */
export function QueueCharts({ stepMs, ...chart }: Series & ChartExtras): ReactNode {
  return (
    <div className="grid max-md:divide-y md:grid-cols-2 md:divide-x">
      <TitledChart title="Queue age" kind="line" unit="ms" series={AGES} format={formatDuration} {...chart} />
      <ThroughputChart stepMs={stepMs} {...chart} />
    </div>
  );
}
