import type { JobSummary } from "@/lib/features/jobs/model/jobs";
import { WRITE_TASK } from "@/lib/model/sync";
import { RotateCw } from "lucide-react";
import type { ReactNode } from "react";
import { RerunDialog } from "../job/actions/rerun-dialog";
import { JobName } from "../job/job-name";
import {
  Button,
  Duration,
  JobLink,
  QueueLink,
  sentenceCase,
  showDialog,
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
        <span title={error}>{error}</span>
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
  { header: "Attempts", width: 72, align: "right", phone: "hidden", cell: (job) => job.attemptCount },
  {
    header: "Took",
    width: 92,
    align: "right",
    cell: ({ startedAt, finishedAt }) => (
      <Duration ms={startedAt && finishedAt ? Date.parse(finishedAt) - Date.parse(startedAt) : null} />
    ),
  },
  {
    header: "Finished",
    width: 128,
    align: "right",
    phone: "unlabelled",
    cell: (job) => <Time at={job.finishedAt} />,
  },
  {
    header: "Actions",
    width: 48,
    actions: true,
    cell: (job) =>
      job.task !== WRITE_TASK && (
        <Button
          size="sm"
          variant="ghost"
          icon={RotateCw}
          aria-label={`Rerun job ${job.id}`}
          onClick={() => showDialog(<RerunDialog job={job} />)}
        />
      ),
  },
];
