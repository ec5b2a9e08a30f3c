import type { Job } from "@/lib/model/jobs/job";
import { isFinished } from "@/lib/model/states";
import { WRITE_TASK } from "@/lib/model/sync";
import { ArrowUpDown, Ban, OctagonX, Pencil, RotateCw } from "lucide-react";
import type { ReactNode } from "react";
import { Button, showDialog } from "../../ui";
import { EditRerunDialog } from "./edit-rerun-dialog";
import { CancelDialog, KillDialog } from "./job-dialogs";
import { PriorityDialog } from "./priority-dialog";
import { RerunDialog, useRerunPreview } from "./rerun-dialog";
import { RunNowButton } from "./run-now-button";

function RerunButtons({ job }: { job: Job }): ReactNode {
  const preview = useRerunPreview(job.id).data;
  if (preview?.possible === false)
    return <span className="max-w-md text-xs text-muted">It cannot be rerun. {preview.message}</span>;
  return (
    <>
      {job.state !== "completed" && !job.deliveryId && !job.parentId && (
        <Button icon={Pencil} onClick={() => showDialog(<EditRerunDialog job={job} />)}>
          Edit and rerun
        </Button>
      )}
      <Button icon={RotateCw} onClick={() => showDialog(<RerunDialog job={job} follow />)}>
        Rerun
      </Button>
    </>
  );
}

export function JobActions({ job }: { job: Job }): ReactNode {
  if (isFinished(job.state)) {
    return job.task !== WRITE_TASK && <RerunButtons job={job} />;
  }
  if (job.state === "running") {
    return (
      <Button variant="danger" icon={OctagonX} onClick={() => showDialog(<KillDialog job={job} />)}>
        Kill
      </Button>
    );
  }
  return (
    <>
      {job.state === "scheduled" && <RunNowButton id={job.id} />}
      {(job.state === "scheduled" || job.state === "ready") && (
        <Button icon={ArrowUpDown} onClick={() => showDialog(<PriorityDialog job={job} />)}>
          Change priority
        </Button>
      )}
      <Button variant="danger" icon={Ban} onClick={() => showDialog(<CancelDialog job={job} />)}>
        Cancel
      </Button>
    </>
  );
}
