import { Code, OctagonX } from "lucide-react";
import type { ReactNode } from "react";
import { jobUrl } from "../../api/url";
import { Button, ButtonLink, showDialog } from "../../ui";
import { KillDialog } from "./job-dialogs";

/** The buttons of a running job's row. */
export function RunningActions({ job }: { job: { id: string; name: string } }): ReactNode {
  return (
    <>
      <ButtonLink size="sm" icon={Code} href={jobUrl(job.id)}>
        Stack
      </ButtonLink>
      <Button size="sm" variant="danger" icon={OctagonX} onClick={() => showDialog(<KillDialog job={job} />)}>
        Kill
      </Button>
    </>
  );
}
