import type { JobSummary } from "@/lib/features/jobs/model/jobs";
import { WRITE_TASK } from "@/lib/model/sync";
import { cutShort } from "@/lib/model/text/words";
import { RotateCw } from "lucide-react";
import type { ReactNode } from "react";
import { RerunDialog } from "../job/actions/rerun-dialog";
import { JobName } from "../job/job-name";
import {
  actionsColumn,
  Code,
  DialogButton,
  Duration,
  figureColumn,
  JobLink,
  QueueLink,
  sentenceCase,
  StateBadge,
  Time,
  type Column,
} from "../ui";

function Detail({ job }: { job: JobSummary }): ReactNode {
  const error = job.state === "failed" && job.error?.message;
  return (
    <div className="truncate">
      {job.rerunId && (
        <span className="mr-2 text-muted">
          Rerun as <JobLink id={job.rerunId} />
        </span>
      )}
      {error ? (
        <span title={error}>
          {job.error?.step && (
            <>
              <Code>{cutShort(job.error.step, 20)}</Code>{" "}
            </>
          )}
          {error}
        </span>
      ) : job.stopBy ? (
        `${sentenceCase(job.state)} by ${job.stopBy}`
      ) : (
        <code className="font-mono text-xs text-muted">{job.payloadPreview}</code>
      )}
    </div>
  );
}

export const HISTORY_COLUMNS: Column<JobSummary>[] = [
  { header: "Job", width: 230, cell: (job) => <JobName job={job} /> },
  { header: "State", width: 112, phone: "unlabelled", cell: (job) => <StateBadge state={job.state} /> },
  { header: "Error or payload", minWidth: 180, phone: "last", cell: (job) => <Detail job={job} /> },
  { header: "Queue", width: 96, phone: "hidden", cell: (job) => <QueueLink name={job.queue} /> },
  { ...figureColumn("Attempts", 72, (job) => job.attemptCount), phone: "hidden" },
  figureColumn("Took", 92, ({ startedAt, finishedAt }) => (
    <Duration ms={startedAt && finishedAt ? Date.parse(finishedAt) - Date.parse(startedAt) : null} />
  )),
  { ...figureColumn("Finished", 128, (job) => <Time at={job.finishedAt} />), phone: "unlabelled" },
  actionsColumn(
    48,
    (job) =>
      job.task !== WRITE_TASK && (
        <DialogButton
          size="sm"
          variant="ghost"
          icon={RotateCw}
          aria-label={`Rerun job ${job.id}`}
          dialog={<RerunDialog job={job} />}
        />
      ),
  ),
];
