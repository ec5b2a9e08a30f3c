import type { ReactNode } from "react";
import type { JobSummary } from "../../lib/features/jobs/model/jobs";
import { jobUrl } from "../api/url";
import { Link } from "../ui";

export type NamedJob = Pick<JobSummary, "id" | "name">;

/** A job in a list: its id and name as one link. */
export function JobName({ job }: { job: NamedJob }): ReactNode {
  return (
    <Link translate="no" href={jobUrl(job.id)} title={job.name} className="group no-underline!">
      <span className="font-mono text-xs text-muted">#{job.id}</span>{" "}
      <span className="font-medium group-hover:underline">{job.name}</span>
    </Link>
  );
}
