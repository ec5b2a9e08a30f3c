import type { FailureGroup } from "@/lib/features/jobs/model/jobs";
import { WRITE_TASK } from "@/lib/model/sync";
import { formatCount } from "@/lib/model/text/words";
import { ListRestart, RotateCw } from "lucide-react";
import type { ReactNode } from "react";
import { jobUrl, url } from "../api/url";
import { useLive } from "../api/use-live";
import { BulkDialog } from "../bulk/bulk-dialog";
import { FailuresPanel } from "../job/failures-panel";
import {
  actionsColumn,
  DialogButton,
  figureColumn,
  Link,
  RelativeTime,
  TaskLink,
  Time,
  type Column,
} from "../ui";

type Filter = Record<string, string>;

export function FailureGroups({ filter, everyMs }: { filter: Filter; everyMs: number }): ReactNode {
  const query = useLive("/jobs/failures", { query: { ...filter, state: "failed" }, everyMs });
  if (!query.data) return null;
  const { items, capped } = query.data;

  const only = (group: FailureGroup): Filter => ({
    ...filter,
    state: "failed",
    task: group.task,
    error: group.message,
    ...(group.step !== null && { step: group.step }),
  });
  const rerun = (group: FailureGroup, fromStep?: string): ReactNode => (
    <BulkDialog
      target="jobs"
      action="rerun"
      filter={{ ...only(group), rerun: false }}
      step={(!group.manySteps && group.step) || undefined}
      options={{ fromStep }}
    />
  );
  const hasSteps = items.some(({ step }) => step !== null);
  const stepColumn: Column<FailureGroup> = {
    header: "Step",
    width: 130,
    cell: ({ task, step }) =>
      step && (
        <Link
          translate="no"
          href={url("/history", { query: { ...filter, state: "failed", task, step } })}
          title={step}
        >
          {step}
        </Link>
      ),
  };
  const columns: Column<FailureGroup>[] = [
    {
      header: "Error",
      cell: (group) => (
        <Link href={url("/history", { query: only(group) })} title={group.message}>
          <span className="font-medium text-bad">{group.name}:</span> {group.message}
        </Link>
      ),
    },
    { header: "Task", width: hasSteps ? 140 : 170, cell: (group) => <TaskLink name={group.task} /> },
    ...(hasSteps ? [stepColumn] : []),
    figureColumn("Jobs", 72, (group) => formatCount(group.count)),
    { ...figureColumn("First", 132, (group) => <Time at={group.firstAt} />), phone: "hidden" },
    figureColumn("Latest", 132, (group) => (
      <Link href={jobUrl(group.lastJobId)}>
        <RelativeTime at={group.lastAt} />
      </Link>
    )),
    actionsColumn(hasSteps ? 156 : 140, (group) =>
      group.open > 0 ? (
        <>
          {group.step !== null && !group.manySteps && (
            <DialogButton
              size="sm"
              variant="ghost"
              icon={ListRestart}
              aria-label="Rerun from this step"
              dialog={rerun(group, group.step)}
            />
          )}
          <DialogButton size="sm" icon={RotateCw} dialog={rerun(group)}>
            Rerun {formatCount(group.open)}
          </DialogButton>
        </>
      ) : (
        <span className="text-xs text-muted">
          {group.task === WRITE_TASK ? "Callers told" : (group.unfit ?? "All rerun")}
        </span>
      ),
    ),
  ];
  return (
    <FailuresPanel
      note={capped && "Of the latest failures only"}
      columns={columns}
      rows={items}
      rowId={(group) => JSON.stringify([group.task, group.step, group.name, group.message])}
      outdated={query.isPlaceholderData}
    />
  );
}
