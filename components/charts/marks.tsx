import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { usePlotArea, useXAxisScale } from "recharts";

/** Something that happened at a time, or with `until`, over one. */
export interface ChartMark {
  at: number;
  until?: number;
  label: string;
  color: string;
  icon: LucideIcon;
}

const ICON_PX = 12;
/** The room that a chart leaves above its plot. */
export const MARKS_PX = 20;

/** Draws marks inside a chart. Where icons would overlap the earlier in the list wins; the tooltip names them all. */
export function Marks({ marks, from, to }: { marks: ChartMark[]; from: number; to: number }): ReactNode {
  const [scale, plot] = [useXAxisScale(), usePlotArea()];
  if (!scale || !plot) return null;
  const xOf = (at: number): number => scale(Math.min(to, Math.max(from, at))) ?? 0;
  const drawn: (ChartMark & { x: number })[] = [];
  for (const mark of marks) {
    const x = xOf(mark.at);
    if (drawn.every((other) => Math.abs(other.x - x) > ICON_PX)) drawn.push({ ...mark, x });
  }
  const [top, bottom] = [plot.y - 4, plot.y + plot.height];
  return (
    <g aria-hidden data-marks pointerEvents="none">
      {marks.map(({ at, until = at, color }, index) => (
        <line
          key={index}
          x1={xOf(at) - 1}
          x2={xOf(until) + 1}
          y1={top}
          y2={top}
          stroke={color}
          strokeWidth={3}
        />
      ))}
      {drawn.map(({ x, color, icon: Icon }) => (
        <g key={x}>
          <line x1={x} x2={x} y1={top} y2={bottom} stroke={color} strokeDasharray="2 3" opacity={0.6} />
          <Icon x={x - ICON_PX / 2} y={1} size={ICON_PX} color={color} />
        </g>
      ))}
    </g>
  );
}
