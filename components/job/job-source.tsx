import type { JobSummary } from "@/lib/features/jobs/model/jobs";
import { UNDO_TASK } from "@/lib/features/steps/model/step";
import type { ReactNode } from "react";
import type { Job } from "../../lib/model/jobs/job";
import { url } from "../api/url";
import { JobLink, Link, None, RuleLink } from "../ui";

/** What enqueued a job, where that is known. */
export function JobSource({ job }: { job: Job | JobSummary }): ReactNode {
  const from = (kind: string, link: ReactNode): ReactNode => (
    <>
      <span className="text-muted">{kind}</span> {link}
    </>
  );
  if (job.rule) return from("Rule", <RuleLink name={job.rule} />);
  if (job.deliveryId)
    return from(
      "Subscription",
      <Link href={url("/subscriptions", { query: { q: job.name } })}>{job.name}</Link>,
    );
  if (job.rerunOf) return from("Rerun of", <JobLink id={job.rerunOf} />);
  if (job.parentId)
    return from(job.task === UNDO_TASK ? "Undo of" : "Child of", <JobLink id={job.parentId} />);
  return <None />;
}
