"use client";

import type { ReactNode } from "react";
import {
  Area,
  CartesianGrid,
  ComposedChart,
  DefaultZIndexes,
  Line,
  Tooltip,
  XAxis,
  YAxis,
  ZIndexLayer,
} from "recharts";
import { ChartTooltip } from "./chart-tooltip";
import { Marks, MARKS_PX, type ChartMark } from "./marks";
import { RangeSelect, TrackCursor } from "./range-select";
import { StackedBars } from "./stacked-bars";
import { formatTick, timeTicks, valueTicks } from "./ticks";
import { useLookBack, type LookBackScope } from "./use-look-back";

export interface ChartSeries<Point> {
  label: string;
  /** A theme colour, such as `var(--color-busy)`. */
  color: string;
  value: (point: Point) => number | null;
  dashed?: boolean;
}

export interface ChartExtras {
  /** What a range that is chosen on the chart is opened with. False for a chart of the future. */
  lookBack?: LookBackScope | false;
  marks?: ChartMark[];
}

export interface TimeChartProps<Point> extends ChartExtras {
  height?: number;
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
const [Y_AXIS_PX, X_AXIS_PX, MARGIN_PX, PADDING_PX, LETTER_PX] = [52, 22, 8, 4, 6];

export function TimeChart<Point extends { at: string }>({
  label,
  points,
  series,
  kind,
  unit,
  format,
  lookBack,
  marks,
  height = 168,
}: TimeChartProps<Point>): ReactNode {
  const data = points.map((point) => ({
    at: Date.parse(point.at),
    values: series.map(({ value }) => value(point)),
  }));
  const heights = data.flatMap(({ values }) =>
    kind === "bar"
      ? values.reduce<number>((sum, value) => sum + (value ?? 0), 0)
      : values.map((value) => value ?? 0),
  );
  const yTicks = valueTicks(Math.max(0, ...heights), unit);
  const yLabel = (value: number): string => (value ? format(value).replaceAll(" ", "\u00a0") : "0");
  const yAxisPx = Math.max(Y_AXIS_PX, ...yTicks.map((value) => yLabel(value).length * LETTER_PX + MARGIN_PX));
  const [from = 0, to = 0] = [data[0]?.at, data.at(-1)?.at];
  const stepMs = (to - from) / (data.length - 1) || 1000;
  const top = marks ? MARKS_PX : MARGIN_PX;
  const openRange = useLookBack(lookBack || undefined);

  function tooltipAt(time: unknown): ReactNode {
    const point = data.find(({ at }) => at === time);
    if (!point) return null;
    const rows = series.map((line, index) => ({ ...line, text: formatOrDash(point.values[index], format) }));
    const during = marks?.filter(({ at, until = at }) => at < point.at + stepMs && until >= point.at);
    return <ChartTooltip at={point.at} rows={rows} marks={during ?? []} />;
  }

  const chart = (
    <ComposedChart
      responsive
      data={data}
      aria-label={label}
      margin={{ top, right: MARGIN_PX, bottom: 0, left: 0 }}
      style={{ width: "100%", height }}
    >
      <CartesianGrid vertical={false} stroke="var(--color-line)" />
      <XAxis
        dataKey="at"
        type="number"
        domain={[from, to]}
        padding={{ left: PADDING_PX, right: PADDING_PX }}
        ticks={timeTicks(from, to)}
        tickFormatter={(at: number) => formatTick(at)}
        tick={TICK}
        tickLine={false}
        stroke="var(--color-edge)"
        height={X_AXIS_PX}
      />
      <YAxis
        domain={[0, yTicks.at(-1) ?? 1]}
        ticks={yTicks}
        tickFormatter={yLabel}
        tick={TICK}
        tickLine={false}
        axisLine={false}
        width={yAxisPx}
      />
      <Tooltip
        isAnimationActive={false}
        wrapperStyle={{ zIndex: 10 }}
        cursor={{ stroke: "var(--color-edge)" }}
        content={({ label: at }) => tooltipAt(at)}
      />
      {kind === "bar" ? (
        <>
          {/* Draws nothing. The axes and the tooltip need a series of Recharts' own. */}
          <Line dataKey="values.0" stroke="none" dot={false} activeDot={false} isAnimationActive={false} />
          <ZIndexLayer zIndex={DefaultZIndexes.bar}>
            <StackedBars data={data} colors={series.map(({ color }) => color)} stepMs={stepMs} />
          </ZIndexLayer>
        </>
      ) : (
        series.map(({ label, color, dashed }, index) => (
          <Area
            key={label}
            name={label}
            dataKey={`values.${index}`}
            stroke={color}
            strokeWidth={1.5}
            strokeDasharray={dashed ? "4 3" : undefined}
            fill={color}
            fillOpacity={dashed ? 0 : 0.1}
            // A point with no neighbour would draw no line.
            dot={({ cx, cy, index: at }) => {
              const has = (offset: number): boolean => typeof data[at + offset]?.values[index] === "number";
              return has(0) && !has(-1) && !has(1) ? (
                <circle key={at} cx={cx} cy={cy} r={2} fill={color} />
              ) : null;
            }}
            isAnimationActive={false}
          />
        ))
      )}
      {marks && <Marks marks={marks} from={from} to={to} />}
      <TrackCursor />
    </ComposedChart>
  );
  if (lookBack === false) return chart;
  const inset = { left: yAxisPx + PADDING_PX, right: MARGIN_PX + PADDING_PX, top, bottom: X_AXIS_PX };
  return (
    <RangeSelect from={from} to={to} stepMs={stepMs} inset={inset} onSelect={openRange}>
      {chart}
    </RangeSelect>
  );
}

function formatOrDash(value: number | null | undefined, format: (value: number) => string): string {
  return typeof value === "number" ? format(value) : "–";
}
