"use client";

import { ScrollText } from "lucide-react";
import type { ReactNode } from "react";
import { useLive } from "../api/use-live";
import {
  ChipFilter,
  Empty,
  FilterBar,
  NoMatch,
  Page,
  PagedTable,
  Panel,
  SearchFilter,
  SelectFilter,
  TimeFilter,
  useFilters,
  type Option,
} from "../ui";
import { AUDIT_COLUMNS } from "./columns";
import { actionInWords } from "./wording";

/** Each kind of thing, followed by its actions. They come from the log itself, so none can be missing. */
function useActionOptions(): Option[] {
  const actions = useLive("/audit/actions", { everyMs: 2000 }).data?.items ?? [];
  const values = new Set(actions.flatMap(({ name }) => [name.replace(/\..*/, ""), name]));
  return [...values].sort().map((value) => ({ value, label: actionInWords(value) }));
}

export function AuditView(): ReactNode {
  const filters = useFilters(["q", "action", "actor", "target", "from", "to"]);
  const query = useLive("/audit", { query: { ...filters.values, limit: 50, cursor: filters.cursor } });
  const actions = useActionOptions();
  const empty = filters.active ? (
    <NoMatch filters={filters} more={Boolean(query.data?.nextCursor)} />
  ) : (
    <Empty icon={ScrollText} title="Nobody has changed anything yet">
      Every kill, rerun, pause or other action leaves a row here, from the console or the API.
    </Empty>
  );
  return (
    <Page title="Audit" description="Who did what, and when.">
      <FilterBar filters={filters}>
        <SearchFilter filters={filters} name="q" label="Actor, action, target or change" />
        <SelectFilter filters={filters} name="action" label="Action" options={actions} />
        <TimeFilter filters={filters} />
        <ChipFilter filters={filters} name="actor" label="By" />
        <ChipFilter filters={filters} name="target" label="Target" />
      </FilterBar>
      <Panel flush>
        <PagedTable
          query={query}
          filters={filters}
          loadingRows={10}
          label="Audit log"
          columns={AUDIT_COLUMNS}
          empty={empty}
        />
      </Panel>
    </Page>
  );
}
