"use client";

import type { UsedReport } from "@/lib/features/reports/model/api";
import { isRecord } from "@/lib/model/is-record";
import { formatCount, plural } from "@/lib/model/text/words";
import { CalendarClock, Plus, Table2 } from "lucide-react";
import type { ReactNode } from "react";
import { url } from "../api/url";
import { useLive } from "../api/use-live";
import {
  actionsColumn,
  Badge,
  Button,
  ButtonLink,
  EmptyList,
  figureColumn,
  FilterBar,
  Link,
  None,
  PagedTable,
  Panel,
  SearchFilter,
  Time,
  useFilters,
  type Column,
} from "../ui";
import { OffPanel } from "./off-panel";
import { reportUrl, subscribeUrl, useOpened } from "./use-opened";

const KINDS = { saved: "Saved", config: "Config", task: "Task" };

const paramNames = ({ paramsSchema }: UsedReport): string[] =>
  isRecord(paramsSchema?.properties) ? Object.keys(paramsSchema.properties) : [];

const COLUMNS: Column<UsedReport>[] = [
  {
    header: "Report",
    cell: ({ name, description }) => (
      <div className="min-w-0 py-1">
        <Link translate="no" href={reportUrl(name)} className="block truncate font-medium" title={name}>
          {name}
        </Link>
        <div className="truncate text-xs text-muted" title={description}>
          {description}
        </div>
      </div>
    ),
  },
  {
    header: "Kind",
    width: 80,
    cell: ({ kind }) => <Badge tone={kind === "saved" ? "busy" : "neutral"}>{KINDS[kind]}</Badge>,
  },
  { header: "Parameters", width: 170, cell: (report) => paramNames(report).join(", ") || <None /> },
  {
    header: "Last saved",
    width: 210,
    cell: ({ saved }) =>
      saved ? (
        <>
          <Time at={saved.at} /> by {saved.by}
        </>
      ) : (
        <None />
      ),
  },
  figureColumn("Subscriptions", 110, ({ name, subscriptions }) =>
    subscriptions > 0 ? (
      <Link href={url("/subscriptions", { query: { report: name } })}>{formatCount(subscriptions)}</Link>
    ) : (
      <None />
    ),
  ),
  actionsColumn(120, ({ name }) => (
    <ButtonLink size="sm" icon={CalendarClock} href={subscribeUrl(name)} aria-label={`Subscribe to ${name}`}>
      Subscribe
    </ButtonLink>
  )),
];

export function ReportsPanel(): ReactNode {
  const filters = useFilters(["q"]);
  const [, open] = useOpened();
  const list = useLive("/reports", { query: { ...filters.values, cursor: filters.cursor, limit: 50 } });
  const status = list.data?.savedReports;
  const write = status?.on && (
    <Button needs="analyst" icon={Plus} onClick={() => open("new")}>
      Write the first
    </Button>
  );
  const empty = (
    <EmptyList filters={filters} icon={Table2} title="There are no reports" action={write}>
      A report is a query. A subscription sends its rows on a schedule, as Excel, CSV or a table in the mail.
    </EmptyList>
  );
  return (
    <>
      {status && !status.on && <OffPanel status={status} />}
      <FilterBar filters={filters}>
        <SearchFilter filters={filters} name="q" label="Search name or description" />
      </FilterBar>
      <Panel flush title={list.data ? plural(list.data.total, "report") : "Reports"}>
        <PagedTable
          query={list}
          filters={filters}
          label="Reports"
          columns={COLUMNS}
          rowId="name"
          empty={empty}
        />
      </Panel>
    </>
  );
}
