import type { Job } from "@/lib/model/jobs/job";
import { isFinished } from "@/lib/model/states";
import { WRITE_TASK } from "@/lib/model/sync";
import { ArrowUpDown, Ban, OctagonX, Pencil, RotateCw } from "lucide-react";
import type { ReactNode } from "react";
import { DialogButton } from "../../ui";
import { ProfileButton } from "../profile/profile-buttons";
import { EditRerunDialog } from "./edit-rerun-dialog";
import { CancelDialog, KillDialog } from "./job-dialogs";
import { PriorityDialog } from "./priority-dialog";
import { RerunDialog, useCanStartAfresh, useRerunPreview } from "./rerun-dialog";
import { RunNowButton } from "./run-now-button";

function RerunButtons({ job }: { job: Job }): ReactNode {
  const preview = useRerunPreview(job.id).data;
  const onlyAfresh = useCanStartAfresh(job.id, preview);
  if (preview?.possible === false && !onlyAfresh)
    return <span className="max-w-md text-xs text-muted">It cannot be rerun. {preview.message}</span>;
  return (
    <>
      {job.state !== "completed" && !job.deliveryId && !job.parentId && (
        <DialogButton icon={Pencil} dialog={<EditRerunDialog job={job} />}>
          Edit and rerun
        </DialogButton>
      )}
      <DialogButton icon={RotateCw} dialog={<RerunDialog job={job} follow />}>
        Rerun
      </DialogButton>
    </>
  );
}

export function JobActions({ job }: { job: Job }): ReactNode {
  if (isFinished(job.state)) {
    return job.task !== WRITE_TASK && <RerunButtons job={job} />;
  }
  if (job.state === "running") {
    return (
      <>
        <ProfileButton jobId={job.id} />{" "}
        <DialogButton variant="danger" icon={OctagonX} dialog={<KillDialog job={job} />}>
          Kill
        </DialogButton>
      </>
    );
  }
  return (
    <>
      {job.state === "scheduled" && <RunNowButton id={job.id} />}
      {(job.state === "scheduled" || job.state === "ready") && (
        <DialogButton icon={ArrowUpDown} dialog={<PriorityDialog job={job} />}>
          Change priority
        </DialogButton>
      )}
      <DialogButton variant="danger" icon={Ban} dialog={<CancelDialog job={job} />}>
        Cancel
      </DialogButton>
    </>
  );
}
