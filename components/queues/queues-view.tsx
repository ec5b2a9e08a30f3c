"use client";

import type { Finding } from "@/lib/features/findings/model/api";
import { holdsText } from "@/lib/model/text/search-text";
import { Layers } from "lucide-react";
import type { ReactNode } from "react";
import { useTasks } from "../api/use-catalogue";
import { useLive } from "../api/use-live";
import { Trends } from "../charts/trends";
import { OverridesPanel } from "../controls/overrides-panel";
import { RelatedFindings } from "../findings/related-findings";
import {
  Code,
  DataTable,
  Empty,
  FilterBar,
  Loaded,
  LoadedPanel,
  Page,
  Panel,
  SearchFilter,
  useFilters,
} from "../ui";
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
  const isShown = (kind: string, name: string): boolean =>
    (kind === "queue" ? shownQueues : kind === "task" ? shownTasks : []).some((shown) => shown.name === name);
  const overrides = useLive("/overrides").data?.items.filter(
    ({ kind, name }) => kind === "engine" || isShown(kind, name),
  );
  const charted =
    shownQueues.find(({ name }) => name === q) ??
    (q && shownQueues.length === 1 ? shownQueues[0] : undefined);
  const concerns = ({ kind, subject }: Finding): boolean =>
    kind === "starved-pool" || isShown(subject.type, subject.name);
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
      <LoadedPanel query={queues} rows={3}>
        {() => (
          <DataTable
            label="Queues"
            columns={QUEUE_COLUMNS}
            rows={shownQueues}
            rowId="name"
            empty={empty("queue")}
          />
        )}
      </LoadedPanel>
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
              rowId="name"
              empty={empty("task")}
            />
          )}
        </Loaded>
      </Panel>
    </Page>
  );
}
