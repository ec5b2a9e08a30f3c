import type { ReactNode } from "react";
import { Legend } from "./legend";
import { TimeChart, type TimeChartProps } from "./time-chart";

interface TitledChartProps<Point> extends Omit<TimeChartProps<Point>, "label"> {
  title: string;
  note?: string;
  /** For a screen reader, where the title does not say enough. */
  label?: string;
}

/** One of several charts in a panel, under its heading and, if it has several series, their legend. */
export function TitledChart<Point extends { at: string }>({
  title,
  note,
  ...chart
}: TitledChartProps<Point>): ReactNode {
  return (
    <div className="min-w-0 px-3 py-2.5">
      <div className="mb-2 flex flex-wrap items-baseline justify-between gap-x-3">
        <h3 className="font-medium">
          {title} <span className="text-xs font-normal text-muted">{note}</span>
        </h3>
        <Legend items={chart.series.length > 1 ? chart.series : []} />
      </div>
      <TimeChart label={title} {...chart} />
    </div>
  );
}
