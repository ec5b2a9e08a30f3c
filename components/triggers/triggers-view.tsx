"use client";

import { Hourglass, Plus, Send } from "lucide-react";
import type { ReactNode } from "react";
import { SEARCH_BUDGET, useSearch } from "../api/use-search";
import { JobsPanel } from "../bulk/jobs-panel";
import { JOB_FILTERS, JobFilters } from "../job/job-filters";
import { StateTabs } from "../job/state-tabs";
import { MessagesPanel } from "../messages/messages-panel";
import { SendMessageDialog } from "../messages/send-message-dialog";
import { Code, DialogButton, EmptyList, Page, useFilters } from "../ui";
import { TRIGGER_COLUMNS } from "./columns";
import { EnqueueDialog } from "./enqueue-dialog";

const WAITING_STATES = ["ready", "prefetched", "scheduled", "parked"] as const;

export function TriggersView(): ReactNode {
  const filters = useFilters([...JOB_FILTERS, "state"]);
  const filter = { state: WAITING_STATES, ...filters.values };
  const query = useSearch("/jobs", {
    ...filter,
    order: "due",
    limit: 50,
    cursor: filters.cursor,
    budget: SEARCH_BUDGET,
  });
  const actions = (
    <>
      <DialogButton icon={Send} dialog={<SendMessageDialog />}>
        Send a message
      </DialogButton>
      <DialogButton variant="primary" icon={Plus} dialog={<EnqueueDialog task={filters.values.task} />}>
        Enqueue a job
      </DialogButton>
    </>
  );
  const empty = (
    <EmptyList filters={filters} icon={Hourglass} title="No job is waiting">
      Jobs come from rules, subscriptions, the button above, or your code:{" "}
      <Code>box.enqueue(task, payload)</Code>.
    </EmptyList>
  );
  return (
    <Page
      title="Triggers"
      description="Jobs that are waiting to run, the earliest due first."
      actions={actions}
    >
      <JobFilters filters={filters} />
      <JobsPanel
        title="Waiting"
        note={<StateTabs filters={filters} states={WAITING_STATES} everyMs={500} />}
        action="cancel"
        filter={filter}
        query={query}
        filters={filters}
        label="Triggers"
        columns={TRIGGER_COLUMNS}
        empty={empty}
      />
      <MessagesPanel />
    </Page>
  );
}
