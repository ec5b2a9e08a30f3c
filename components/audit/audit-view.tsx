"use client";

import { ScrollText } from "lucide-react";
import type { ReactNode } from "react";
import { ChipFilter, FilterBar, SearchFilter, SelectFilter } from "../ui/filter-bar";
import { Page } from "../ui/page";
import { PagedTable } from "../ui/paged-table";
import { Panel } from "../ui/panel";
import { Empty, NoMatch } from "../ui/states";
import { TimeFilter } from "../ui/time-filter";
import { useFilters } from "../ui/use-filters";
import { AUDIT_COLUMNS } from "./columns";
import { useAudit } from "./use-audit";

const KINDS = [
  "job",
  "bulk",
  "queue",
  "task",
  "pool",
  "node",
  "rule",
  "subscription",
  "delivery",
  "event",
  "finding",
  "session",
  "user",
  "token",
];

export function AuditView(): ReactNode {
  const filters = useFilters(["q", "action", "actor", "target", "from", "to"]);
  const query = useAudit(filters.values, filters.cursor);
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
        <SelectFilter filters={filters} name="action" label="Action" options={KINDS} />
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
