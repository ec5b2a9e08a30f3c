"use client";

import { formatDuration, parseDuration } from "@/lib/model/duration";
import { Rewind } from "lucide-react";
import { parseAsStringLiteral, useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { url } from "../api/url";
import { useLive } from "../api/use-live";
import { ButtonLink, Loaded, Panel, Segments } from "../ui";
import { QueueCharts } from "./queue-charts";

const RANGES = ["5m", "15m", "1h", "6h", "1d", "7d"] as const;
const RANGE_OPTIONS = RANGES.map((value) => ({ value, label: formatDuration(parseDuration(value) ?? 0) }));

/** Queue age and throughput, of one queue or of all. */
export function Trends({ queue }: { queue?: string }): ReactNode {
  const [range, setRange] = useQueryState("range", parseAsStringLiteral(RANGES).withDefault("15m"));
  const query = useLive("/series", { query: { range, queue }, everyMs: 2000 });
  const ranges = (
    <>
      <Segments
        label="Time range"
        options={RANGE_OPTIONS}
        value={range}
        onChange={(value) => void setRange(value as typeof range)}
      />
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
