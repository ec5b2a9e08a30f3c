import type { ReactNode } from "react";
import { Link } from "../ui";
import type { ChartSeries } from "./time-chart";

interface LegendItem extends Omit<ChartSeries<never>, "value"> {
  href?: string;
}

export function Legend({ items }: { items: LegendItem[] }): ReactNode {
  return (
    <ul className="flex flex-wrap gap-x-3 gap-y-1 text-xs text-muted">
      {items.map(({ label, color, dashed, href }) => (
        <li key={label} className="flex min-w-0 items-center gap-1.5">
          {dashed ? (
            <span className="w-3 shrink-0 border-t-2 border-dotted" style={{ borderColor: color }} />
          ) : (
            <span className="size-2 shrink-0 rounded-xs" style={{ background: color }} />
          )}
          {href ? (
            <Link translate="no" href={href} className="min-w-6 truncate py-1">
              {label}
            </Link>
          ) : (
            <span className="truncate">{label}</span>
          )}
        </li>
      ))}
    </ul>
  );
}
