"use client";

import { Hourglass, Plus } from "lucide-react";
import type { ReactNode } from "react";
import { SEARCH_BUDGET, useSearch } from "../api/use-search";
import { BulkButtons } from "../bulk/bulk-buttons";
import { JOB_FILTERS, JobFilters } from "../job/job-filters";
import { StateTabs } from "../job/state-tabs";
import {
  Button,
  Code,
  Empty,
  NoMatch,
  Page,
  PagedTable,
  Panel,
  showDialog,
  useFilters,
  useSelection,
} from "../ui";
import { TRIGGER_COLUMNS } from "./columns";
import { EnqueueDialog } from "./enqueue-dialog";

const WAITING_STATES = ["ready", "prefetched", "scheduled", "parked"] as const;

export function TriggersView(): ReactNode {
  const filters = useFilters([...JOB_FILTERS, "state"]);
  const selection = useSelection();
  const filter = { state: WAITING_STATES, ...filters.values };
  const query = useSearch("/jobs", {
    ...filter,
    order: "due",
    limit: 50,
    cursor: filters.cursor,
    budget: SEARCH_BUDGET,
  });
  const enqueue = (
    <Button
      variant="primary"
      icon={Plus}
      onClick={() => showDialog(<EnqueueDialog task={filters.values.task} />)}
    >
      Enqueue a job
    </Button>
  );
  const empty = filters.active ? (
    <NoMatch filters={filters} />
  ) : (
    <Empty icon={Hourglass} title="No job is waiting">
      Jobs come from rules, subscriptions, the button above, or your code:{" "}
      <Code>box.enqueue(task, payload)</Code>.
    </Empty>
  );
  return (
    <Page
      title="Triggers"
      description="Jobs that are waiting to run, the earliest due first."
      actions={enqueue}
    >
      <JobFilters filters={filters} />
      <Panel
        title="Waiting"
        note={<StateTabs filters={filters} states={WAITING_STATES} everyMs={500} />}
        actions={
          <BulkButtons
            target="jobs"
            action="cancel"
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
          label="Triggers"
          columns={TRIGGER_COLUMNS}
          selection={selection}
          empty={empty}
        />
      </Panel>
    </Page>
  );
}
