import type { Job } from "@/lib/model/jobs/job";
import { REDACTED } from "@/lib/model/masking/redaction";
import { isFinished } from "@/lib/model/states";
import type { ReactNode } from "react";
import { url } from "../api/url";
import { Link } from "../ui";

/** Each leads to the other jobs that have it. */
export function JobTags({ job }: { job: Pick<Job, "tags" | "state"> }): ReactNode {
  const page = isFinished(job.state) ? "/history" : job.state === "running" ? "/transactions" : "/triggers";
  return (
    <ul className="flex flex-wrap gap-x-3 wrap-anywhere">
      {Object.entries(job.tags).map(([name, value]) => {
        const tag = `${name}:${value}`;
        return (
          <li key={name}>
            {value.includes(REDACTED) ? tag : <Link href={url(page, { query: { tag } })}>{tag}</Link>}
          </li>
        );
      })}
    </ul>
  );
}
