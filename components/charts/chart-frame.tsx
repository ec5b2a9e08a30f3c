import type { ComponentProps, ReactNode } from "react";
import { Legend } from "./legend";

interface ChartFrameProps {
  title: string;
  note?: string;
  series: ComponentProps<typeof Legend>["items"];
  children: ReactNode;
}

/** A chart's heading and legend, for one of several in a panel. */
export function ChartFrame({ title, note, series, children }: ChartFrameProps): ReactNode {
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
