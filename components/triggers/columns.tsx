import type { JobSummary } from "@/lib/features/jobs/model/jobs";
import { ArrowUpDown, Ban } from "lucide-react";
import type { ReactNode } from "react";
import { CancelDialog } from "../job/actions/job-dialogs";
import { PriorityDialog } from "../job/actions/priority-dialog";
import { RunNowButton } from "../job/actions/run-now-button";
import { JobName } from "../job/job-name";
import { JobSource } from "../job/job-source";
import { WaitingReason } from "../job/waiting-reason";
import {
  actionsColumn,
  Elapsed,
  figureColumn,
  Menu,
  None,
  showDialog,
  Time,
  useNow,
  type Column,
  type MenuItem,
} from "../ui";

/** Counted from when it fell due, as the queue's age is. */
function Age({ runAt }: { runAt: string }): ReactNode {
  return useNow() >= Date.parse(runAt) ? <Elapsed since={runAt} /> : <None />;
}

function Actions({ job }: { job: JobSummary }): ReactNode {
  // A parked job waits for a step's retry, which is started from that step.
  const reason = job.state !== "parked" && job.waitingFor?.reason;
  const items: MenuItem[] = [
    { label: "Cancel", icon: Ban, danger: true, onSelect: () => showDialog(<CancelDialog job={job} />) },
  ];
  if (job.state === "scheduled" || job.state === "ready")
    items.unshift({
      label: "Change priority",
      icon: ArrowUpDown,
      onSelect: () => showDialog(<PriorityDialog job={job} />),
    });
  return (
    <>
      {(reason === "not-due" || reason === "debounced" || reason === "backoff") && (
        <RunNowButton id={job.id} compact />
      )}
      <Menu label={`Actions for job ${job.id}`} items={items} />
    </>
  );
}

export const TRIGGER_COLUMNS: Column<JobSummary>[] = [
  { header: "Job", width: 200, cell: (job) => <JobName job={job} /> },
  { header: "Source", width: 120, phone: "hidden", cell: (job) => <JobSource job={job} /> },
  {
    header: "Why it waits",
    minWidth: 240,
    phone: "line",
    cell: (job) => job.waitingFor && <WaitingReason {...job.waitingFor} />,
  },
  { ...figureColumn("Priority", 60, (job) => job.priority), phone: "hidden" },
  figureColumn("Due", 128, (job) => <Time at={job.runAt} />),
  figureColumn("Age", 88, (job) => <Age runAt={job.runAt} />),
  actionsColumn(80, (job) => <Actions job={job} />),
];
