import type { ReactNode } from "react";
import type { ChartSeries } from "./time-chart";

export function Legend({ items }: { items: Omit<ChartSeries<never>, "value">[] }): ReactNode {
  return (
    <ul className="flex flex-wrap gap-x-3 gap-y-1 text-xs text-muted">
      {items.map(({ label, color, dashed }) => (
        <li key={label} className="flex min-w-0 items-center gap-1.5">
          {dashed ? (
            <span className="w-3 shrink-0 border-t-2 border-dotted" style={{ borderColor: color }} />
          ) : (
            <span className="size-2 shrink-0 rounded-xs" style={{ background: color }} />
          )}
          <span className="truncate">{label}</span>
        </li>
      ))}
    </ul>
  );
}
