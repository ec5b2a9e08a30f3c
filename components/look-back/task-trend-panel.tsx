import { X } from "lucide-react";
import { useEffect, useRef, type ReactNode } from "react";
import { useLive } from "../api/use-live";
import { ThroughputChart } from "../charts/queue-charts";
import type { ChartExtras } from "../charts/time-chart";
import { Button, ButtonLink, Loaded, Panel, TaskLink } from "../ui";
import { PercentileChart, WorkersHeldChart } from "./trend-charts";
import { useRange, type ShownRange } from "./use-range";

interface TaskTrendPanelProps {
  task: string;
  shown: ShownRange;
  extras: ChartExtras;
}

export function TaskTrendPanel({ task, shown, extras }: TaskTrendPanelProps): ReactNode {
  const { range, scope, everyMs, set, jobsUrl } = useRange();
  const query = useLive("/look-back/tasks/:name", {
    params: { name: task },
    query: { ...range, queue: scope.queue },
    everyMs,
  });
  const panel = useRef<HTMLDivElement>(null);
  useEffect(() => void panel.current?.scrollIntoView({ block: "nearest" }), []);
  const actions = (
    <>
      <ButtonLink size="sm" href={jobsUrl(shown, { task })}>
        Its jobs in this range
      </ButtonLink>
      <Button
        size="sm"
        variant="ghost"
        icon={X}
        aria-label="Close the trend"
        onClick={() => set({ task: null })}
      />
    </>
  );
  return (
    <div ref={panel} className="scroll-my-16">
      <Panel
        title={
          <>
            Trend of <TaskLink name={task} range={range} />
          </>
        }
        actions={actions}
        flush
      >
        <div className="min-h-108">
          <Loaded query={query}>
            {({ points, stepMs }) => (
              <div className="grid md:grid-cols-2">
                <PercentileChart of="duration" points={points} {...extras} />
                <PercentileChart of="wait" points={points} {...extras} />
                <ThroughputChart points={points} stepMs={stepMs} {...extras} />
                <WorkersHeldChart task={task} points={points} {...extras} />
              </div>
            )}
          </Loaded>
        </div>
      </Panel>
    </div>
  );
}
