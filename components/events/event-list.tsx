"use client";

import { formatDuration } from "@/lib/model/duration";
import { Radio } from "lucide-react";
import { parseAsStringLiteral, useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { useLive } from "../api/use-live";
import { useSearch } from "../api/use-search";
import { RangeTabs } from "../charts/range-tabs";
import { TimeChart } from "../charts/time-chart";
import {
  Code,
  EmptyList,
  FilterBar,
  formatRate,
  Input,
  Loaded,
  PagedTable,
  Panel,
  SearchFilter,
  SelectFilter,
  serverNow,
  Switch,
  TimeFilter,
  useFilters,
} from "../ui";
import { EVENT_COLUMNS } from "./columns";

const RANGES = ["15m", "1h", "6h", "1d", "7d"] as const;
const COUNTS = [
  { label: "Events", color: "var(--color-busy)", value: ({ count }: { count: number }): number => count },
];

/** The chart and the list, which share the filter by name. */
export function EventList({ aggregating }: { aggregating: boolean }): ReactNode {
  const filters = useFilters(["q", "name", "job", "from", "to"]);
  const { name, job, to } = filters.values;
  const [range, setRange] = useQueryState("range", parseAsStringLiteral(RANGES).withDefault("1h"));
  const series = useLive("/events/series", { query: { range, name }, everyMs: 2000 });
  const query = { ...filters.values, cursor: filters.cursor, limit: 50, preview: true };
  // A search reads far more than it shows.
  const events = useSearch("/events", query, query.q ? 2000 : 0);
  const names = new Set(
    [...(series.data?.names ?? []), ...(events.data?.items ?? [])].map((each) => each.name),
  );

  const tail = (
    <label className="flex items-center gap-2">
      Live tail
      <Switch
        checked={!to && !filters.cursor}
        onCheckedChange={(live) => filters.set({ to: live ? null : new Date(serverNow()).toISOString() })}
      />
    </label>
  );
  const empty = (
    <EmptyList filters={filters} icon={Radio} title="No event has arrived yet">
      Track one with <Code>ctx.track(name, data)</Code> in a handler, <Code>box.track</Code> in an
      application, or <Code>POST /api/v1/events</Code>.
    </EmptyList>
  );
  return (
    <>
      <Panel
        title={`Events per ${formatDuration(series.data?.stepMs ?? 60_000)}`}
        note={
          aggregating
            ? (name ?? "All names")
            : "aggregationEnabled is off, so new events are not counted here"
        }
        actions={<RangeTabs ranges={RANGES} value={range} onChange={setRange} />}
      >
        <div className="min-h-42">
          <Loaded query={series} rows={4}>
            {({ points }) => (
              <TimeChart label="Events" kind="bar" points={points} series={COUNTS} format={formatRate} />
            )}
          </Loaded>
        </div>
      </Panel>
      <FilterBar filters={filters}>
        <SearchFilter filters={filters} name="q" label="Text in the name or data" />
        <SelectFilter filters={filters} name="name" label="Name" options={[...names].sort()} />
        <Input
          aria-label="Job id"
          placeholder="Job id"
          inputMode="numeric"
          value={job ?? ""}
          onChange={(event) => filters.set({ job: event.target.value.replaceAll(/\D/g, "").slice(0, 18) })}
          className="w-28"
        />
        <TimeFilter filters={filters} />
      </FilterBar>
      <Panel title="Events" note="Newest first" actions={tail} flush>
        <PagedTable
          query={events}
          filters={filters}
          loadingRows={10}
          label="Events"
          columns={EVENT_COLUMNS}
          empty={empty}
        />
      </Panel>
    </>
  );
}
