import type { TaskReport } from "@/lib/features/trends/model/task-report";
import { cutShort, formatCount } from "@/lib/model/text/words";
import type { ReactNode } from "react";
import { jobUrl, url } from "../api/url";
import { ButtonLink, Code, DataTable, figureColumn, Link, Panel, RelativeTime, type Column } from "../ui";

const COLUMNS: Column<TaskReport["errors"][number]>[] = [
  {
    header: "Error",
    minWidth: 260,
    cell: ({ name, message, steps, jobId }) => (
      <Link href={jobUrl(jobId)} title={message} className="max-md:line-clamp-3">
        {steps.length > 0 && (
          <>
            <Code>{cutShort(steps.join(", "), 50)}</Code>{" "}
          </>
        )}
        <span className="font-medium text-bad">{name}:</span> {message}
      </Link>
    ),
  },
  figureColumn("Attempts", 88, ({ count }) => formatCount(count)),
  figureColumn("Latest", 132, ({ at }) => <RelativeTime at={at} />),
];

export function ErrorsPanel({ task: { name, errors, failed } }: { task: TaskReport }): ReactNode {
  const failedJobs = (
    <ButtonLink size="sm" href={url("/history", { query: { task: name, state: "failed" } })}>
      Failed jobs
    </ButtonLink>
  );
  const none =
    failed > 0
      ? "The jobs that failed in this range are no longer kept."
      : "No attempt failed in this range.";
  return (
    <Panel
      title="Errors"
      note={errors.length > 0 && "Of the latest failed attempts, retried or not"}
      actions={failedJobs}
      flush
    >
      <DataTable
        label="Errors"
        columns={COLUMNS}
        rows={errors}
        rowId={(group) => `${group.name} ${group.message}`}
        empty={<p className="p-3 text-muted">{none}</p>}
      />
    </Panel>
  );
}
