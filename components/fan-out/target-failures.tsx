import type { FanOutView, TargetFailures as Group } from "@/lib/features/fan-out/model";
import { formatCount } from "@/lib/model/text/words";
import { ListFilter } from "lucide-react";
import type { ReactNode } from "react";
import { jobUrl } from "../api/url";
import { FailuresPanel } from "../job/failures-panel";
import { actionsColumn, Button, figureColumn, Link, TaskLink, type Column } from "../ui";
import type { TargetFilters } from "./use-fan-out";

export function TargetFailures({ fan, filters }: { fan: FanOutView; filters: TargetFilters }): ReactNode {
  const { items, capped } = fan.failures;
  const columns: Column<Group>[] = [
    {
      header: "Error",
      cell: ({ error, jobId }) => (
        <Link href={jobUrl(jobId)} title={error}>
          {error}
        </Link>
      ),
    },
    {
      header: "Stage",
      width: 200,
      cell: ({ stage }) => (
        <>
          {stage + 1}. <TaskLink name={fan.stages[stage]?.task ?? ""} />
        </>
      ),
    },
    figureColumn("Targets", 80, ({ count }) => formatCount(count)),
    actionsColumn(140, ({ stage, error }) => (
      <Button
        size="sm"
        icon={ListFilter}
        onClick={() => filters.set({ state: "failed", stage: String(stage), error, from: null })}
      >
        Show targets
      </Button>
    )),
  ];
  return (
    <FailuresPanel
      note={capped && "The largest groups only"}
      columns={columns}
      rows={items}
      rowId={({ stage, error }) => `${stage} ${error}`}
    />
  );
}
