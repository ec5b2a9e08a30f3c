import type { JobSummary } from "@/lib/features/jobs/model/jobs";
import { ArrowUpDown, Ban } from "lucide-react";
import type { ReactNode } from "react";
import { CancelDialog } from "../job/actions/job-dialogs";
import { PriorityDialog } from "../job/actions/priority-dialog";
import { RunNowButton } from "../job/actions/run-now-button";
import { JobName } from "../job/job-name";
import { JobSource } from "../job/job-source";
import { WaitingReason } from "../job/waiting-reason";
import { Elapsed, Menu, None, showDialog, Time, useNow, type Column, type MenuItem } from "../ui";

/** Counted from when it fell due, as the queue's age is. */
function Age({ runAt }: { runAt: string }): ReactNode {
  return useNow() >= Date.parse(runAt) ? <Elapsed since={runAt} /> : <None />;
}

function Actions({ job }: { job: JobSummary }): ReactNode {
  const reason = job.waitingFor?.reason;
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
      {(reason === "not-due" || reason === "backoff") && <RunNowButton id={job.id} compact />}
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
  { header: "Priority", width: 60, align: "right", phone: "hidden", cell: (job) => job.priority },
  { header: "Due", width: 128, align: "right", cell: (job) => <Time at={job.runAt} /> },
  { header: "Age", width: 88, align: "right", cell: (job) => <Age runAt={job.runAt} /> },
  { header: "Actions", width: 80, actions: true, cell: (job) => <Actions job={job} /> },
];
