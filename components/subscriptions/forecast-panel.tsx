"use client";

import type { Forecast } from "@/lib/features/subscriptions/model/subscriptions";
import { formatCount, plural } from "@/lib/model/text/words";
import type { ReactNode } from "react";
import { useLive } from "../api/use-live";
import { TimeChart, type ChartSeries } from "../charts/time-chart";
import { formatUtc, Loaded, Panel } from "../ui";

const SERIES: ChartSeries<Forecast["hours"][number]>[] = [
  { label: "Runs in the hour's busiest minute", color: "var(--color-busy)", value: (hour) => hour.peak },
];

const dayAndTime = new Intl.DateTimeFormat("en-US", {
  weekday: "short",
  month: "short",
  day: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  hourCycle: "h23",
});

export function ForecastPanel(): ReactNode {
  const query = useLive("/schedules/forecast", { everyMs: 60_000 });
  if (query.data?.total === 0) return null;
  return (
    <Panel
      title="The coming week"
      note={query.data && `${plural(query.data.total, "run")}. Each bar is the busiest minute of its hour.`}
    >
      <div className="min-h-42">
        <Loaded query={query} rows={4}>
          {({ hours, peaks }) => (
            <div className="flex gap-x-6 gap-y-3 max-md:flex-col">
              <div className="min-w-0 grow">
                <TimeChart
                  label="Runs due in the coming week"
                  kind="bar"
                  lookBack={false}
                  points={hours}
                  series={SERIES}
                  format={formatCount}
                />
              </div>
              <div className="shrink-0 md:w-56">
                <h3 className="mb-1 text-xs text-muted">Busiest minutes</h3>
                <ol>
                  {peaks.map(({ at, count }) => (
                    <li key={at} className="flex justify-between gap-3 py-0.5">
                      <time dateTime={at} title={formatUtc(at)}>
                        {dayAndTime.format(new Date(at))}
                      </time>
                      <span className="font-medium">{plural(count, "run")}</span>
                    </li>
                  ))}
                </ol>
                <p className="mt-1 text-xs text-muted">Set a spread to flatten a peak.</p>
              </div>
            </div>
          )}
        </Loaded>
      </div>
    </Panel>
  );
}
