import type { JobCounts } from "@/lib/features/jobs/model/jobs";
import type { JobState } from "@/lib/model/states";
import { formatCount } from "@/lib/model/text/words";
import type { ReactNode } from "react";
import { useLive } from "../api/use-live";
import { Segments, sentenceCase, type Filters, type Option } from "../ui";

/** Chooses among `states`, each with its count under the other filters. */
export function StateTabs({
  filters,
  states,
  everyMs,
}: {
  filters: Filters<"state">;
  states: readonly JobState[];
  everyMs: number;
}): ReactNode {
  const counts = useLive("/jobs/counts", {
    query: { ...filters.values, state: states },
    everyMs,
  }).data;
  const option = (value: string, label: string, count?: JobCounts["total"]): Option => ({
    value,
    label: (
      <>
        {label}{" "}
        <span className="min-w-4 font-normal text-muted">
          {count && formatCount(count.count, count.capped)}
        </span>
      </>
    ),
  });
  const options = [
    option("", "All", counts?.total),
    ...states.map((state) => option(state, sentenceCase(state), counts?.states[state])),
  ];
  return (
    <Segments
      label="State"
      options={options}
      value={filters.values.state ?? ""}
      onChange={(state) => filters.set({ state })}
    />
  );
}
