"use client";

import { parseAsStringLiteral, useQueryState } from "nuqs";
import type { ReactNode } from "react";
import type { Series, SeriesPoint } from "@/lib/model/api/series";
import { formatDuration, parseDuration } from "@/lib/model/duration";
import { useLive } from "../api/use-live";
import { Segments } from "../ui/filter-bar";
import { formatRate } from "../ui/format";
import { Panel } from "../ui/panel";
import { Loaded } from "../ui/states";
import { Legend } from "./legend";
import { TimeChart, type ChartSeries } from "./time-chart";

const RANGES = ["5m", "15m", "1h", "6h", "1d", "7d"] as const;
const RANGE_OPTIONS = RANGES.map((value) => ({ value, label: formatDuration(parseDuration(value) ?? 0) }));

const AGES: ChartSeries<SeriesPoint>[] = [
  { label: "Mean", color: "var(--color-busy)", value: (point) => point.meanAgeMs },
  { label: "Oldest", color: "var(--color-muted)", dashed: true, value: (point) => point.oldestAgeMs },
];

const OUTCOMES: ChartSeries<SeriesPoint>[] = [
  {
    label: "Completed",
    color: "color-mix(in srgb, var(--color-ok) 55%, var(--color-surface))",
    value: (point) => point.completed,
  },
  { label: "Failed or killed", color: "var(--color-bad)", value: (point) => point.failed + point.killed },
];

/** Queue age and throughput, of one queue or of all. */
export function Trends({ queue }: { queue?: string }): ReactNode {
  const [range, setRange] = useQueryState("range", parseAsStringLiteral(RANGES).withDefault("15m"));
  const query = useLive<Series>("/series", { query: { range, queue }, everyMs: 2000 });
  const ranges = (
    <Segments
      label="Time range"
      options={RANGE_OPTIONS}
      value={range}
      onChange={(value) => void setRange(value as typeof range)}
    />
  );
  return (
    <Panel title="Trends" note={queue ? `Queue ${queue}` : "All queues"} actions={ranges} flush>
      <div className="min-h-54">
        <Loaded query={query}>
          {({ points, stepMs }) => (
            <div className="grid max-md:divide-y md:grid-cols-2 md:divide-x">
              <Chart title="Queue age" series={AGES}>
                <TimeChart
                  label="Queue age"
                  kind="line"
                  unit="ms"
                  points={points}
                  series={AGES}
                  format={formatDuration}
                />
              </Chart>
              <Chart title="Throughput" note={`attempts per ${formatDuration(stepMs)}`} series={OUTCOMES}>
                <TimeChart
                  label="Throughput"
                  kind="bar"
                  points={points}
                  series={OUTCOMES}
                  format={formatRate}
                />
              </Chart>
            </div>
          )}
        </Loaded>
      </div>
    </Panel>
  );
}

function Chart({
  title,
  note,
  series,
  children,
}: {
  title: string;
  note?: string;
  series: ChartSeries<SeriesPoint>[];
  children: ReactNode;
}): ReactNode {
  return (
    <div className="min-w-0 px-3 py-2.5">
      <div className="mb-2 flex flex-wrap items-baseline justify-between gap-x-3">
        <h3 className="font-medium">
          {title} <span className="text-xs font-normal text-muted">{note}</span>
        </h3>
        <Legend items={series} />
      </div>
      {children}
    </div>
  );
}
