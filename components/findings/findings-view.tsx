"use client";

import { FINDING_KINDS, SEVERITIES, type Finding } from "@/lib/features/findings/model/api";
import { formatCount } from "@/lib/model/text/words";
import { BookOpen, CircleCheck } from "lucide-react";
import type { ReactNode } from "react";
import { findingUrl, url } from "../api/url";
import { useLive } from "../api/use-live";
import {
  ButtonLink,
  EmptyList,
  figureColumn,
  FilterBar,
  Link,
  Page,
  PagedTable,
  Panel,
  SelectFilter,
  sentenceCase,
  Time,
  TimeFilter,
  TimeTaken,
  useFilters,
  type Column,
} from "../ui";
import { SeverityBadge, titleOf } from "./labels";
import { OpenFindings } from "./open-findings";

function outcome({ state, applied, leftovers }: Finding): string {
  const last = applied.at(-1);
  if (state === "open") return "Still open";
  if (leftovers) return `Closed, with ${formatCount(leftovers.count, leftovers.capped)} left over`;
  return last ? `Remedied by ${last.by}` : "Closed, no remedy used";
}

const COLUMNS: Column<Finding>[] = [
  {
    header: "Finding",
    cell: ({ id, kind, summary }) => (
      <div className="py-0.5 whitespace-normal">
        <Link href={findingUrl(id)} className="font-medium">
          {titleOf(kind)}
        </Link>
        <p className="line-clamp-3 wrap-anywhere text-muted md:line-clamp-2">{summary}</p>
      </div>
    ),
  },
  {
    header: "Severity",
    width: 104,
    phone: "unlabelled",
    cell: (finding) => <SeverityBadge finding={finding} />,
  },
  figureColumn("Opened", 132, ({ openedAt }) => <Time at={openedAt} />),
  figureColumn("Lasted", 104, ({ openedAt, closedAt }) => <TimeTaken from={openedAt} to={closedAt} />),
  { header: "Outcome", width: 190, phone: "unlabelled", cell: outcome },
];

const optionsOf = (values: readonly string[]): { value: string; label: string }[] =>
  values.map((value) => ({ value, label: sentenceCase(value) }));
const LEFTOVERS = [{ value: "true", label: "Work left over" }];
const KINDS = FINDING_KINDS.map((value) => ({ value, label: titleOf(value) }));

export function FindingsView(): ReactNode {
  const filters = useFilters(["state", "kind", "severity", "leftovers", "from", "to"]);
  const query = useLive("/findings", {
    query: { state: "all", ...filters.values, cursor: filters.cursor, limit: 50 },
    everyMs: 1000,
  });
  const empty = (
    <EmptyList filters={filters} icon={CircleCheck} title="Nothing has been found wrong">
      A finding opens by itself when jobs are stuck, a queue stalls or a delivery fails. It stays here after
      it closes.
    </EmptyList>
  );
  return (
    <Page
      title="Findings"
      description="Problems that Signalbox has diagnosed. They open and close by themselves."
      actions={
        <ButtonLink icon={BookOpen} href={url("/runbook")}>
          Runbook
        </ButtonLink>
      }
    >
      {!filters.active && <OpenFindings whenClear={() => null} />}
      <FilterBar filters={filters}>
        <SelectFilter filters={filters} name="state" label="State" options={optionsOf(["open", "closed"])} />
        <SelectFilter filters={filters} name="kind" label="Kind" options={KINDS} />
        <SelectFilter filters={filters} name="severity" label="Severity" options={optionsOf(SEVERITIES)} />
        <SelectFilter filters={filters} name="leftovers" label="Outcome" options={LEFTOVERS} />
        <TimeFilter filters={filters} />
      </FilterBar>
      <Panel title="History" flush>
        <PagedTable query={query} filters={filters} label="Findings" columns={COLUMNS} empty={empty} />
      </Panel>
    </Page>
  );
}
