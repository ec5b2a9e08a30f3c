"use client";

import { Rewind } from "lucide-react";
import { parseAsStringLiteral, useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { url } from "../api/url";
import { useLive } from "../api/use-live";
import { ButtonLink, Loaded, Panel } from "../ui";
import { QueueCharts } from "./queue-charts";
import { RangeTabs } from "./range-tabs";

const RANGES = ["5m", "15m", "1h", "6h", "1d", "7d"] as const;

/** Queue age and throughput, of one queue or of all. */
export function Trends({ queue }: { queue?: string }): ReactNode {
  const [range, setRange] = useQueryState("range", parseAsStringLiteral(RANGES).withDefault("15m"));
  const query = useLive("/series", { query: { range, queue }, everyMs: 2000 });
  const ranges = (
    <>
      <RangeTabs ranges={RANGES} value={range} onChange={setRange} />
      <ButtonLink variant="ghost" icon={Rewind} href={url("/look-back", { query: { range, queue } })}>
        Look back
      </ButtonLink>
    </>
  );
  return (
    <Panel title="Trends" note={queue ? `Queue ${queue}` : "All queues"} actions={ranges} flush>
      <div className="min-h-54">
        <Loaded query={query}>{(series) => <QueueCharts {...series} lookBack={{ queue }} />}</Loaded>
      </div>
    </Panel>
  );
}
