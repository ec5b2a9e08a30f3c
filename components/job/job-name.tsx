import type { ReactNode } from "react";
import { jobUrl } from "../api/url";
import { Link } from "../ui";

/** A job in a list: its id and name as one link. */
export function JobName({ job }: { job: { id: string; name: string } }): ReactNode {
  return (
    <Link translate="no" href={jobUrl(job.id)} title={job.name} className="group no-underline!">
      <span className="font-mono text-xs text-muted">#{job.id}</span>{" "}
      <span className="font-medium group-hover:underline">{job.name}</span>
    </Link>
  );
}
