import type { TaskTrend } from "@/lib/features/look-back/model/api";
import { formatDuration } from "@/lib/model/duration";
import { X } from "lucide-react";
import { useEffect, useRef, type ReactNode } from "react";
import { useLive } from "../api/use-live";
import { ThroughputChart } from "../charts/queue-charts";
import { type ChartExtras, type ChartSeries } from "../charts/time-chart";
import { TitledChart } from "../charts/titled-chart";
import { useTaskColor } from "../charts/use-task-color";
import { Button, ButtonLink, Loaded, Panel } from "../ui";
import { formatSmall } from "./format";
import { useRange, type ShownRange } from "./use-range";

type Point = TaskTrend["points"][number];

function PercentileChart({
  of,
  ...chart
}: { of: "wait" | "duration"; points: Point[] } & ChartExtras): ReactNode {
  const title = of === "wait" ? "Wait" : "Duration";
  const series: ChartSeries<Point>[] = [
    { label: "p50", color: "var(--color-busy)", value: (point) => point[of].p50Ms },
    { label: "p95", color: "var(--color-task-7)", value: (point) => point[of].p95Ms },
    { label: "p99", color: "var(--color-muted)", dashed: true, value: (point) => point[of].p99Ms },
  ];
  // An axis of round durations starts at half a second, which would flatten a quick task.
  const unit = chart.points.some((point) => (point[of].p99Ms ?? 0) > 1000) ? "ms" : undefined;
  const format = (ms: number): string => (ms < 1 ? `${formatSmall(ms)} ms` : formatDuration(ms));
  return <TitledChart title={title} kind="line" unit={unit} series={series} format={format} {...chart} />;
}

interface TaskTrendPanelProps {
  task: string;
  shown: ShownRange;
  extras: ChartExtras;
}

export function TaskTrendPanel({ task, shown, extras }: TaskTrendPanelProps): ReactNode {
  const { range, scope, everyMs, set, jobsUrl } = useRange();
  const query = useLive("/look-back/tasks/:name", {
    params: { name: task },
    query: { ...range, queue: scope.queue },
    everyMs,
  });
  const held: ChartSeries<Point>[] = [
    { label: "Workers", color: useTaskColor()(task), value: (point) => point.workers },
  ];
  const panel = useRef<HTMLDivElement>(null);
  useEffect(() => void panel.current?.scrollIntoView({ block: "nearest" }), []);
  const actions = (
    <>
      <ButtonLink size="sm" href={jobsUrl(shown, { task })}>
        Its jobs in this range
      </ButtonLink>
      <Button
        size="sm"
        variant="ghost"
        icon={X}
        aria-label="Close the trend"
        onClick={() => set({ task: null })}
      />
    </>
  );
  return (
    <div ref={panel} className="scroll-my-16">
      <Panel title={`Trend of ${task}`} actions={actions} flush>
        <div className="min-h-108">
          <Loaded query={query}>
            {({ points, stepMs }) => (
              <div className="grid md:grid-cols-2">
                <PercentileChart of="duration" points={points} {...extras} />
                <PercentileChart of="wait" points={points} {...extras} />
                <ThroughputChart points={points} stepMs={stepMs} {...extras} />
                <TitledChart
                  title="Workers held"
                  note="the mean at each step"
                  label={`Workers held by ${task}`}
                  kind="bar"
                  points={points}
                  series={held}
                  format={formatSmall}
                  {...extras}
                />
              </div>
            )}
          </Loaded>
        </div>
      </Panel>
    </div>
  );
}
