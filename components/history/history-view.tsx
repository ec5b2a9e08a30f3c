"use client";

import { FINISHED_STATES } from "@/lib/model/states";
import { History } from "lucide-react";
import type { ReactNode } from "react";
import { url } from "../api/url";
import { BulkButtons } from "../bulk/bulk-buttons";
import { JOB_FILTERS, JobFilters } from "../job/job-filters";
import { StateTabs } from "../job/state-tabs";
import {
  ChipFilter,
  Empty,
  Link,
  NoMatch,
  Page,
  PagedTable,
  Panel,
  TimeFilter,
  useFilters,
  useSelection,
} from "../ui";
import { HISTORY_COLUMNS } from "./columns";
import { FailureGroups } from "./failure-groups";
import { restFor, useHistory } from "./use-history";

export function HistoryView(): ReactNode {
  const filters = useFilters([...JOB_FILTERS, "state", "from", "to", "error", "rerun"]);
  const selection = useSelection();
  const filter = { state: FINISHED_STATES, ...filters.values };
  const query = useHistory(filter, filters.cursor);
  const empty = filters.active ? (
    <NoMatch filters={filters} />
  ) : (
    <Empty icon={History} title="No job has finished yet">
      Finished jobs stay here with their evidence for the retention period. Enqueue one from{" "}
      <Link href={url("/triggers")}>Triggers</Link>.
    </Empty>
  );
  return (
    <Page title="History" description="Finished jobs, the latest first.">
      <JobFilters filters={filters}>
        <TimeFilter filters={filters} />
        <ChipFilter filters={filters} name="error" label="Error" />
        <ChipFilter
          filters={filters}
          name="rerun"
          label="Already rerun"
          describe={(rerun) => (rerun === "true" ? "yes" : "no")}
        />
      </JobFilters>
      {filter.state.includes("failed") && <FailureGroups filter={filters.values} />}
      <Panel
        title="Finished"
        note={<StateTabs filters={filters} states={FINISHED_STATES} everyMs={restFor(filter, 2000)} />}
        actions={
          <BulkButtons
            target="jobs"
            action="rerun"
            filter={filter}
            selection={selection}
            disabled={!query.data?.items.length}
          />
        }
        flush
      >
        <PagedTable
          query={query}
          filters={filters}
          loadingRows={10}
          label="Finished jobs"
          columns={HISTORY_COLUMNS}
          selection={selection}
          empty={empty}
        />
      </Panel>
    </Page>
  );
}
