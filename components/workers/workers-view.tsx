"use client";

import { holdsText } from "@/lib/model/text/search-text";
import type { ReactNode } from "react";
import { taskUrl } from "../api/url";
import { useLive } from "../api/use-live";
import { Legend } from "../charts/legend";
import { useTaskColor } from "../charts/use-task-color";
import { OverridesPanel } from "../controls/overrides-panel";
import { FilterBar, LoadedPanel, NoMatch, Page, SearchFilter, SelectFilter, useFilters } from "../ui";
import { NoNodes } from "./no-nodes";
import { NodePanel } from "./node-panel";
import { useNodes } from "./use-nodes";

export function WorkersView(): ReactNode {
  const filters = useFilters(["node", "pool"]);
  const query = useNodes();
  const colorOf = useTaskColor();
  const search = filters.values.node ?? "";
  const nodes = query.data?.items.filter(({ name, host }) => holdsText(`${name}\n${host}`, search)) ?? [];
  const pools = new Set(query.data?.items.flatMap((node) => node.pools.map((pool) => pool.name)));
  const overrides = useLive("/overrides").data?.items.filter(
    ({ kind, name }) => kind === "pool" && name === (filters.values.pool ?? name),
  );
  const spans = nodes
    .flatMap((node) => node.workers)
    .flatMap(({ job, timeline }) => (job ? [job, ...timeline] : timeline));
  const seen = [...new Set(spans.map((span) => span.task))].sort();
  return (
    <Page title="Workers" description="Each node, its pools, and what each worker is running.">
      <FilterBar filters={filters}>
        <SearchFilter filters={filters} name="node" label="Node or host" />
        <SelectFilter filters={filters} name="pool" label="Pool" options={[...pools]} />
      </FilterBar>
      <OverridesPanel items={overrides} />
      {nodes.map((node) => (
        <NodePanel key={node.id} node={node} poolName={filters.values.pool} />
      ))}
      {nodes.length === 0 && (
        <LoadedPanel query={query} rows={10}>
          {() => (filters.active ? <NoMatch filters={filters} /> : <NoNodes />)}
        </LoadedPanel>
      )}
      {seen.length > 0 && (
        <Legend
          items={[
            ...seen.map((task) => ({ label: task, color: colorOf(task), href: taskUrl(task) })),
            { label: "A job failed", color: "var(--color-bad)" },
          ]}
        />
      )}
    </Page>
  );
}
