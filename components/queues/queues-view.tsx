"use client";

import type { Finding } from "@/lib/features/findings/model/api";
import { holdsText } from "@/lib/model/text/search-text";
import { Layers } from "lucide-react";
import type { ReactNode } from "react";
import { useTasks } from "../api/use-catalogue";
import { Trends } from "../charts/trends";
import { OverridesPanel } from "../controls/overrides-panel";
import { useOverrides } from "../controls/use-controls";
import { RelatedFindings } from "../findings/related-findings";
import { Code, DataTable, Empty, FilterBar, Loaded, Page, Panel, SearchFilter, useFilters } from "../ui";
import { BacklogPanel } from "./backlog-panel";
import { QUEUE_COLUMNS, TASK_COLUMNS } from "./columns";
import { LimitsPanel } from "./limits-panel";
import { useQueues } from "./use-queues";

export function QueuesView(): ReactNode {
  const filters = useFilters(["q"]);
  const queues = useQueues();
  const tasks = useTasks();
  const { q = "" } = filters.values;
  const matches = (name: string): boolean => holdsText(name, q);
  const shownTasks = tasks.data?.items.filter((task) => matches(task.name) || matches(task.queue)) ?? [];
  const shownQueues =
    queues.data?.items.filter(
      ({ name }) => matches(name) || shownTasks.some((task) => task.queue === name),
    ) ?? [];
  const overrides = useOverrides().filter(
    ({ kind, name }) =>
      kind === "engine" ||
      (kind === "queue" ? shownQueues : kind === "task" ? shownTasks : []).some(
        (shown) => shown.name === name,
      ),
  );
  const charted =
    shownQueues.find(({ name }) => name === q) ??
    (q && shownQueues.length === 1 ? shownQueues[0] : undefined);
  const concerns = ({ kind, subject: { type, name } }: Finding): boolean =>
    kind === "starved-pool" ||
    (type === "queue" ? shownQueues : type === "task" ? shownTasks : []).some((shown) => shown.name === name);
  const empty = (what: string): ReactNode => (
    <Empty icon={Layers} title={q ? `No ${what} matches` : `No ${what} yet`}>
      Declare {what}s in <Code>signalbox.config.ts</Code>. They show here once a node has started with it.
    </Empty>
  );
  return (
    <Page
      title="Queues"
      description="Ages are of the jobs waiting now. Waits are of jobs that finished in the last 5 min, so they go quiet in a stall."
    >
      <FilterBar filters={filters}>
        <SearchFilter filters={filters} name="q" label="Queue or task" />
      </FilterBar>
      <RelatedFindings about={concerns} />
      <Panel flush>
        <Loaded query={queues} rows={3}>
          {() => (
            <DataTable
              label="Queues"
              columns={QUEUE_COLUMNS}
              rows={shownQueues}
              rowId={(queue) => queue.name}
              empty={empty("queue")}
            />
          )}
        </Loaded>
      </Panel>
      {shownQueues.length > 0 && (
        <>
          <BacklogPanel queues={shownQueues} />
          <LimitsPanel queues={shownQueues} />
        </>
      )}
      <OverridesPanel items={overrides} />
      <Trends queue={charted?.name} />
      <Panel title="Tasks" flush>
        <Loaded query={tasks}>
          {() => (
            <DataTable
              label="Tasks"
              columns={TASK_COLUMNS}
              rows={shownTasks}
              rowId={(task) => task.name}
              empty={empty("task")}
            />
          )}
        </Loaded>
      </Panel>
    </Page>
  );
}
