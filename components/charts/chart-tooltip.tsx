import type { ReactNode } from "react";
import { formatTime, formatUtc } from "../ui";
import type { ChartMark } from "./marks";

const MARKS_SHOWN = 4;

interface ChartTooltipProps {
  at: number;
  rows: { label: string; color: string; text: string }[];
  marks: readonly ChartMark[];
}

/** A chart's figures at one step, and what happened in it. */
export function ChartTooltip({ at, rows, marks }: ChartTooltipProps): ReactNode {
  return (
    <div className="max-w-72 rounded-md border border-edge bg-surface px-2.5 py-2 text-xs shadow-lg">
      <p className="font-medium">{formatTime(at)}</p>
      <p className="mb-1 text-muted">{formatUtc(at)}</p>
      {rows.map(({ label, color, text }, index) => (
        <p key={index} className="flex items-center gap-1.5">
          <span className="size-2 shrink-0 rounded-xs" style={{ background: color }} />
          <span className="truncate">{label}</span>
          <span className="ml-auto pl-4 font-medium whitespace-nowrap">{text}</span>
        </p>
      ))}
      {marks.slice(0, MARKS_SHOWN).map(({ label, color, icon: Icon }, index) => (
        <p key={index} className="mt-1 flex items-center gap-1.5">
          <Icon aria-hidden className="size-3 shrink-0" color={color} />
          <span className="truncate">{label}</span>
        </p>
      ))}
      {marks.length > MARKS_SHOWN && <p className="mt-1 text-muted">and {marks.length - MARKS_SHOWN} more</p>}
    </div>
  );
}
