"use client";

import type { DeliverySummary } from "@/lib/features/subscriptions/model/deliveries";
import { formatCount } from "@/lib/model/text/words";
import { RotateCw } from "lucide-react";
import type { ReactNode } from "react";
import { url } from "../api/url";
import { Button, DataTable, Link, Panel, showDialog, StateBadge, Time, type Column } from "../ui";
import { causeLabel } from "./causes";
import { RerunDialog } from "./rerun-dialog";
import { BulkRetryButtons } from "./retry-buttons";

interface CausesPanelProps {
  summary: DeliverySummary;
  /** The list's filter, which each group narrows. */
  filter: Record<string, string | undefined>;
  outdated: boolean;
}

export function CausesPanel({ summary: { causes, capped }, filter, outdated }: CausesPanelProps): ReactNode {
  if (causes.length === 0) return null;
  const columns: Column<(typeof causes)[number]>[] = [
    {
      header: "Cause",
      width: 180,
      cell: ({ state, cause }) => (
        <Link href={url("/deliveries", { query: { ...filter, state, cause } })} className="font-medium">
          {causeLabel(cause)}
        </Link>
      ),
    },
    { header: "State", width: 100, phone: "unlabelled", cell: ({ state }) => <StateBadge state={state} /> },
    { header: "Deliveries", width: 84, align: "right", cell: ({ count }) => formatCount(count, capped) },
    {
      header: "Subscriptions",
      width: 104,
      align: "right",
      cell: ({ subscriptions }) => formatCount(subscriptions, capped),
    },
    {
      header: "Latest error",
      phone: "unlabelled",
      cell: ({ error }) => (
        <span title={error ?? undefined} className="line-clamp-3 wrap-anywhere whitespace-normal text-muted">
          {error}
        </span>
      ),
    },
    { header: "Last due", width: 132, cell: ({ lastDueAt }) => <Time at={lastDueAt} /> },
    {
      header: "Actions",
      width: 200,
      actions: true,
      cell: ({ state, cause, subscriptionsDeleted }) =>
        state === "pending" ? (
          <BulkRetryButtons filter={{ ...filter, state, cause }} />
        ) : (
          !subscriptionsDeleted &&
          cause !== "superseded" && (
            <Button
              size="sm"
              icon={RotateCw}
              onClick={() => showDialog(<RerunDialog filter={{ ...filter, state, cause }} />)}
            >
              Rerun these
            </Button>
          )
        ),
    },
  ];
  return (
    <Panel
      flush
      title="By cause"
      note={capped ? "Only the latest are grouped. Narrow the time to see the rest." : undefined}
    >
      <DataTable
        label="Causes"
        columns={columns}
        rows={causes}
        rowId={({ state, cause }) => `${state} ${cause}`}
        outdated={outdated}
        empty={null}
      />
    </Panel>
  );
}
