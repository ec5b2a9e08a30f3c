"use client";

import { FINISHED_STATES } from "@/lib/model/states";
import { History } from "lucide-react";
import type { ReactNode } from "react";
import { url } from "../api/url";
import { SEARCH_BUDGET, useSearch } from "../api/use-search";
import { JobsPanel } from "../bulk/jobs-panel";
import { JOB_FILTERS, JobFilters } from "../job/job-filters";
import { StateTabs } from "../job/state-tabs";
import { ChipFilter, EmptyList, Link, Page, TimeFilter, useFilters } from "../ui";
import { HISTORY_COLUMNS } from "./columns";
import { FailureGroups } from "./failure-groups";

export function HistoryView(): ReactNode {
  const filters = useFilters([...JOB_FILTERS, "state", "from", "to", "error", "step", "rerun"]);
  const filter = { state: FINISHED_STATES, ...filters.values };
  // A search reads payloads, which is too costly to repeat at every change.
  const searchEveryMs = filter.q ? 5000 : undefined;
  const page = { order: "finished", limit: 50, cursor: filters.cursor, budget: SEARCH_BUDGET } as const;
  const query = useSearch("/jobs", { ...filter, ...page }, searchEveryMs);
  const empty = (
    <EmptyList filters={filters} icon={History} title="No job has finished yet">
      Finished jobs stay here with their evidence for the retention period. Enqueue one from{" "}
      <Link href={url("/triggers")}>Triggers</Link>.
    </EmptyList>
  );
  return (
    <Page title="History" description="Finished jobs, the latest first.">
      <JobFilters filters={filters}>
        <TimeFilter filters={filters} />
        <ChipFilter filters={filters} name="error" label="Error" />
        <ChipFilter filters={filters} name="step" label="Step" />
        <ChipFilter
          filters={filters}
          name="rerun"
          label="Already rerun"
          describe={(rerun) => (rerun === "true" ? "yes" : "no")}
        />
      </JobFilters>
      {filter.state.includes("failed") && (
        <FailureGroups filter={filters.values} everyMs={searchEveryMs ?? 1000} />
      )}
      <JobsPanel
        title="Finished"
        note={<StateTabs filters={filters} states={FINISHED_STATES} everyMs={searchEveryMs ?? 2000} />}
        action="rerun"
        filter={filter}
        query={query}
        filters={filters}
        loadingRows={10}
        label="Finished jobs"
        columns={HISTORY_COLUMNS}
        empty={empty}
      />
    </Page>
  );
}
