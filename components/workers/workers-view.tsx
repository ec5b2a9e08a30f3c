"use client";

import type { ReactNode } from "react";
import { Legend } from "../charts/legend";
import { useTaskColor } from "../charts/use-task-color";
import { FilterBar, SearchFilter } from "../ui/filter-bar";
import { Page } from "../ui/page";
import { Panel } from "../ui/panel";
import { Loaded, NoMatch } from "../ui/states";
import { useFilters } from "../ui/use-filters";
import { NoNodes } from "./no-nodes";
import { NodePanel } from "./node-panel";
import { useNodes } from "./use-nodes";

export function WorkersView(): ReactNode {
  const filters = useFilters(["node"]);
  const query = useNodes();
  const colorOf = useTaskColor();
  const search = filters.values.node?.toLowerCase() ?? "";
  const nodes =
    query.data?.items.filter(({ name, host }) => `${name}\n${host}`.toLowerCase().includes(search)) ?? [];
  const spans = nodes
    .flatMap((node) => node.workers)
    .flatMap(({ job, timeline }) => (job ? [job, ...timeline] : timeline));
  const seen = [...new Set(spans.map((span) => span.task))].sort();
  return (
    <Page title="Workers" description="Each node, its pools, and what each worker is running.">
      <FilterBar filters={filters}>
        <SearchFilter filters={filters} name="node" label="Node or host" />
      </FilterBar>
      {nodes.map((node) => (
        <NodePanel key={node.id} node={node} />
      ))}
      {nodes.length === 0 && (
        <Panel flush>
          <Loaded query={query} rows={10}>
            {() => (filters.active ? <NoMatch filters={filters} /> : <NoNodes />)}
          </Loaded>
        </Panel>
      )}
      {seen.length > 0 && (
        <Legend
          items={[
            ...seen.map((task) => ({ label: task, color: colorOf(task) })),
            { label: "A job failed", color: "var(--color-bad)" },
          ]}
        />
      )}
    </Page>
  );
}
