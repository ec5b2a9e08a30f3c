import { Code, OctagonX } from "lucide-react";
import type { ReactNode } from "react";
import { jobUrl } from "../../api/url";
import { ButtonLink, DialogButton } from "../../ui";
import type { NamedJob } from "../job-name";
import { ProfileRowButton } from "../profile/profile-buttons";
import { KillDialog } from "./job-dialogs";

/** The buttons of a running job's row. */
export function RunningActions({ job }: { job: NamedJob }): ReactNode {
  return (
    <>
      <ButtonLink size="sm" icon={Code} href={jobUrl(job.id)}>
        Stack
      </ButtonLink>
      <ProfileRowButton jobId={job.id} />
      <DialogButton size="sm" variant="danger" icon={OctagonX} dialog={<KillDialog job={job} />}>
        Kill
      </DialogButton>
    </>
  );
}
