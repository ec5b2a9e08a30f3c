import { ListFilter } from "lucide-react";
import { useState, type ReactNode } from "react";
import type { FanOutView, TargetFailures as Group } from "@/lib/model/api/fan-out";
import { jobUrl } from "../api/url";
import { Button } from "../ui/button";
import { DataTable, type Column } from "../ui/data-table";
import { formatCount } from "../ui/format";
import { Link } from "../ui/link";
import { Panel } from "../ui/panel";
import type { TargetFilters } from "./use-fan-out";

const FEW = 4;

export function TargetFailures({ fan, filters }: { fan: FanOutView; filters: TargetFilters }): ReactNode {
  const [all, setAll] = useState(false);
  const { items, capped } = fan.failures;
  if (items.length === 0) return null;

  const columns: Column<Group>[] = [
    {
      header: "Error",
      cell: ({ error, jobId }) => (
        <Link href={jobUrl(jobId)} title={error}>
          {error}
        </Link>
      ),
    },
    { header: "Stage", width: 200, cell: ({ stage }) => `${stage + 1}. ${fan.stages[stage]?.task}` },
    { header: "Targets", width: 80, align: "right", cell: ({ count }) => formatCount(count) },
    {
      header: "Actions",
      width: 140,
      actions: true,
      cell: ({ stage, error }) => (
        <Button
          size="sm"
          icon={ListFilter}
          onClick={() => filters.set({ state: "failed", stage: String(stage), error, from: null })}
        >
          Show targets
        </Button>
      ),
    },
  ];
  const more = items.length > FEW && (
    <Button size="sm" variant="ghost" onClick={() => setAll(!all)}>
      {all ? "Show fewer" : `Show all ${items.length}`}
    </Button>
  );
  return (
    <Panel title="Failures by error" note={capped && "The largest groups only"} actions={more} flush>
      <DataTable
        label="Failures by error"
        columns={columns}
        rows={all ? items : items.slice(0, FEW)}
        rowId={({ stage, error }) => `${stage} ${error}`}
        empty={null}
      />
    </Panel>
  );
}
