import type { FailureGroup } from "@/lib/features/jobs/model/jobs";
import { WRITE_TASK } from "@/lib/model/sync";
import { formatCount } from "@/lib/model/text/words";
import { RotateCw } from "lucide-react";
import type { ReactNode } from "react";
import { jobUrl, url } from "../api/url";
import { BulkDialog } from "../bulk/bulk-dialog";
import { FailuresPanel } from "../job/failures-panel";
import { Button, Link, RelativeTime, showDialog, TaskLink, Time, type Column } from "../ui";
import { useFailureGroups } from "./use-history";

export function FailureGroups({ filter }: { filter: Record<string, string> }): ReactNode {
  const query = useFailureGroups(filter);
  if (!query.data) return null;
  const { items, capped } = query.data;

  const only = (group: FailureGroup): Record<string, string> => ({
    ...filter,
    state: "failed",
    task: group.task,
    error: group.message,
  });
  const columns: Column<FailureGroup>[] = [
    {
      header: "Error",
      cell: (group) => (
        <Link href={url("/history", { query: only(group) })} title={group.message}>
          <span className="font-medium text-bad">{group.name}:</span> {group.message}
        </Link>
      ),
    },
    { header: "Task", width: 170, cell: (group) => <TaskLink name={group.task} /> },
    { header: "Jobs", width: 72, align: "right", cell: (group) => formatCount(group.count) },
    {
      header: "First",
      width: 132,
      align: "right",
      phone: "hidden",
      cell: (group) => <Time at={group.firstAt} />,
    },
    {
      header: "Latest",
      width: 132,
      align: "right",
      cell: (group) => (
        <Link href={jobUrl(group.lastJobId)}>
          <RelativeTime at={group.lastAt} />
        </Link>
      ),
    },
    {
      header: "Actions",
      width: 140,
      actions: true,
      cell: (group) =>
        group.open > 0 ? (
          <Button
            size="sm"
            icon={RotateCw}
            onClick={() =>
              showDialog(
                <BulkDialog target="jobs" action="rerun" filter={{ ...only(group), rerun: false }} />,
              )
            }
          >
            Rerun {formatCount(group.open)}
          </Button>
        ) : (
          <span className="text-xs text-muted">
            {group.task === WRITE_TASK ? "Callers told" : (group.unfit ?? "All rerun")}
          </span>
        ),
    },
  ];
  return (
    <FailuresPanel
      note={capped && "Of the latest failures only"}
      columns={columns}
      rows={items}
      rowId={(group) => JSON.stringify([group.task, group.name, group.message])}
      outdated={query.isPlaceholderData}
    />
  );
}
