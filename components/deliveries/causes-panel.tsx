"use client";

import type { CauseGroup, DeliverySummary } from "@/lib/features/subscriptions/model/deliveries";
import { formatCount } from "@/lib/model/text/words";
import { RotateCw } from "lucide-react";
import type { ReactNode } from "react";
import { url } from "../api/url";
import {
  actionsColumn,
  DataTable,
  DialogButton,
  figureColumn,
  Link,
  Panel,
  StateBadge,
  Time,
  type Column,
} from "../ui";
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
  const columns: Column<CauseGroup>[] = [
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
    figureColumn("Deliveries", 84, ({ count }) => formatCount(count, capped)),
    figureColumn("Subscriptions", 104, ({ subscriptions }) => formatCount(subscriptions, capped)),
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
    actionsColumn(200, ({ state, cause, subscriptionsDeleted }) => {
      const group = { ...filter, state, cause };
      if (state === "pending") return <BulkRetryButtons filter={group} />;
      if (subscriptionsDeleted || cause === "superseded") return null;
      return (
        <DialogButton size="sm" icon={RotateCw} dialog={<RerunDialog filter={group} />}>
          Rerun these
        </DialogButton>
      );
    }),
  ];
  const note = capped ? "Only the latest are grouped. Narrow the time to see the rest." : undefined;
  return (
    <Panel flush title="By cause" note={note}>
      <DataTable
        label="Causes"
        columns={columns}
        rows={causes}
        rowId={({ state, cause }) => `${state} ${cause}`}
        outdated={outdated}
      />
    </Panel>
  );
}
