import type { Job } from "@/lib/model/jobs/job";
import type { ReactNode } from "react";
import { UnblockButton } from "../controls/unblock-button";
import { JobLink, Link, Notice } from "../ui";
import { causeUrl, toneOfWait } from "./waiting-reason";

export function JobNotices({ job: { waitingFor, stop, stopBy, rerunId } }: { job: Job }): ReactNode {
  return (
    <>
      {stop && (
        <Notice tone="warn">
          {stopBy} has asked to {stop} this job. Its node will carry that out; if the node is lost, the rescue
          will.
        </Notice>
      )}
      {waitingFor && !stop && (
        <Notice tone={toneOfWait(waitingFor.reason)} action={<UnblockButton wait={waitingFor} />}>
          <strong>Why it waits:</strong> {waitingFor.message}.{" "}
          {waitingFor.cause && (
            <Link href={causeUrl(waitingFor.cause)}>
              See the {waitingFor.cause.kind === "engine" ? "limit" : waitingFor.cause.kind}
            </Link>
          )}
        </Notice>
      )}
      {rerunId && (
        <Notice>
          It was rerun as job <JobLink id={rerunId} />.
        </Notice>
      )}
    </>
  );
}
