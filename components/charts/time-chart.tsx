"use client";

import type { ReactNode } from "react";
import { Area, Bar, CartesianGrid, ComposedChart, Tooltip, XAxis, YAxis } from "recharts";
import { formatTime, formatUtc } from "../ui/time";
import { timeTicks, valueTicks } from "./ticks";

export interface ChartSeries<Point> {
  label: string;
  /** A theme colour, such as `var(--color-busy)`. */
  color: string;
  value: (point: Point) => number | null;
  dashed?: boolean;
}

interface TimeChartProps<Point> {
  label: string;
  points: Point[];
  series: ChartSeries<Point>[];
  /** Bars are stacked. */
  kind: "line" | "bar";
  /** Milliseconds get an axis of round durations. */
  unit?: "ms";
  format: (value: number) => string;
}

const TICK = { fill: "var(--color-muted)", fontSize: 11 };
const hourMinute = new Intl.DateTimeFormat(undefined, { timeStyle: "short", hourCycle: "h23" });
const weekday = new Intl.DateTimeFormat("en-US", { weekday: "short", day: "numeric" });

export function TimeChart<Point extends { at: string }>({
  label,
  points,
  series,
  kind,
  unit,
  format,
}: TimeChartProps<Point>): ReactNode {
  const data = points.map((point) => ({
    at: Date.parse(point.at),
    values: series.map(({ value }) => value(point)),
  }));
  const heights = data.map(({ values }) =>
    values.reduce<number>(
      (total, value) => (kind === "bar" ? total + (value ?? 0) : Math.max(total, value ?? 0)),
      0,
    ),
  );
  const yTicks = valueTicks(Math.max(0, ...heights), unit);
  const [from = 0, to = 0] = [data[0]?.at, data.at(-1)?.at];
  const tickFormat = to - from > 2 * 86_400_000 ? weekday : hourMinute;
  return (
    <ComposedChart
      responsive
      data={data}
      aria-label={label}
      barCategoryGap="12%"
      margin={{ top: 8, right: 8, bottom: 0, left: 0 }}
      style={{ width: "100%", height: 168 }}
    >
      <CartesianGrid vertical={false} stroke="var(--color-line)" />
      <XAxis
        dataKey="at"
        type="number"
        domain={[from, to]}
        padding={{ left: 4, right: 4 }}
        ticks={timeTicks(from, to)}
        tickFormatter={(at: number) => tickFormat.format(at)}
        tick={TICK}
        tickLine={false}
        stroke="var(--color-edge)"
        height={22}
      />
      <YAxis
        domain={[0, yTicks.at(-1) ?? 1]}
        ticks={yTicks}
        tickFormatter={(value: number) => (value ? format(value).replaceAll(" ", "\u00a0") : "0")}
        tick={TICK}
        tickLine={false}
        axisLine={false}
        width={52}
      />
      <Tooltip
        isAnimationActive={false}
        cursor={{ stroke: "var(--color-edge)" }}
        content={({ label: at }) => {
          const point = data.find((entry) => entry.at === at);
          return (
            point && (
              <Readout
                at={point.at}
                rows={series.map((line, index) => ({
                  ...line,
                  text: formatOrDash(point.values[index], format),
                }))}
              />
            )
          );
        }}
      />
      {series.map(({ label, color, dashed }, index) =>
        kind === "bar" ? (
          <Bar
            key={label}
            name={label}
            dataKey={`values.${index}`}
            stackId="all"
            fill={color}
            isAnimationActive={false}
          />
        ) : (
          <Area
            key={label}
            name={label}
            dataKey={`values.${index}`}
            stroke={color}
            strokeWidth={1.5}
            strokeDasharray={dashed ? "4 3" : undefined}
            fill={color}
            fillOpacity={dashed ? 0 : 0.1}
            isAnimationActive={false}
          />
        ),
      )}
    </ComposedChart>
  );
}

function formatOrDash(value: number | null | undefined, format: (value: number) => string): string {
  return typeof value === "number" ? format(value) : "–";
}

function Readout({
  at,
  rows,
}: {
  at: number;
  rows: { label: string; color: string; text: string }[];
}): ReactNode {
  return (
    <div className="rounded-md border border-edge bg-surface px-2.5 py-2 text-xs shadow-lg">
      <p className="font-medium">{formatTime(at)}</p>
      <p className="mb-1 text-muted">{formatUtc(at)}</p>
      {rows.map(({ label, color, text }) => (
        <p key={label} className="flex items-center gap-1.5">
          <span className="size-2 rounded-xs" style={{ background: color }} />
          {label}
          <span className="ml-auto pl-4 font-medium">{text}</span>
        </p>
      ))}
    </div>
  );
}
