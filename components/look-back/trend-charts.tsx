import type { TaskTrend } from "@/lib/features/look-back/model/api";
import { formatDuration } from "@/lib/model/duration";
import type { ReactNode } from "react";
import type { ChartExtras, ChartSeries } from "../charts/time-chart";
import { TitledChart } from "../charts/titled-chart";
import { useTaskColor } from "../charts/use-task-color";
import { formatSmall } from "./format";

type Point = TaskTrend["points"][number];

interface ChartProps extends ChartExtras {
  points: Point[];
}

export function PercentileChart({
  of,
  usualMs,
  ...chart
}: ChartProps & { of: "wait" | "duration"; usualMs?: number | null }): ReactNode {
  const title = of === "wait" ? "Wait" : "Duration";
  const series: ChartSeries<Point>[] = [
    { label: "p50", color: "var(--color-busy)", value: (point) => point[of].p50Ms },
    { label: "p95", color: "var(--color-task-7)", value: (point) => point[of].p95Ms },
    { label: "p99", color: "var(--color-muted)", dashed: true, value: (point) => point[of].p99Ms },
  ];
  if (typeof usualMs === "number")
    series.push({ label: "Usual p50", color: "var(--color-task-1)", dashed: true, value: () => usualMs });
  // An axis of round durations starts at half a second, which would flatten a quick task.
  const unit = chart.points.some((point) => (point[of].p99Ms ?? 0) > 1000) ? "ms" : undefined;
  const format = (ms: number): string => (ms < 1 ? `${formatSmall(ms)} ms` : formatDuration(ms));
  return <TitledChart title={title} kind="line" unit={unit} series={series} format={format} {...chart} />;
}

export function WorkersHeldChart({ task, ...chart }: ChartProps & { task: string }): ReactNode {
  const series: ChartSeries<Point>[] = [
    { label: "Workers", color: useTaskColor()(task), value: (point) => point.workers },
  ];
  return (
    <TitledChart
      title="Workers held"
      note="the mean of each interval"
      label={`Workers held by ${task}`}
      kind="bar"
      series={series}
      format={formatSmall}
      {...chart}
    />
  );
}
