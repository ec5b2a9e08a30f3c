import type { ReactNode } from "react";
import { useNames } from "../api/use-catalogue";
import { ChipFilter, FilterBar, PairFilter, SearchFilter, SelectFilter, type Filters } from "../ui";
import { IndexNotice } from "./index-notice";

export const JOB_FILTERS = ["q", "tag", "task", "queue", "rule", "node"] as const;
type JobFilterName = (typeof JOB_FILTERS)[number];

/** The filters that Transactions, Triggers and History share. */
export function JobFilters({
  filters,
  byNode,
  children,
}: {
  filters: Filters<JobFilterName>;
  byNode?: boolean;
  children?: ReactNode;
}): ReactNode {
  const tasks = useNames("/tasks");
  const queues = useNames("/queues");
  const rules = useNames("/rules");
  const nodes = useNames("/nodes");
  return (
    <>
      <FilterBar filters={filters}>
        <SearchFilter filters={filters} name="q" label="Id, task, error or payload value" />
        <PairFilter filters={filters} name="tag" label="Tag, as name:value" />
        <SelectFilter filters={filters} name="task" label="Task" options={tasks} />
        <SelectFilter filters={filters} name="queue" label="Queue" options={queues} />
        <SelectFilter filters={filters} name="rule" label="Rule" options={rules} />
        {byNode ? (
          <SelectFilter filters={filters} name="node" label="Node" options={nodes} />
        ) : (
          <ChipFilter filters={filters} name="node" label="Node" />
        )}
        {children}
      </FilterBar>
      {(filters.values.q || filters.values.tag) && <IndexNotice />}
    </>
  );
}
