import { TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { useStuck, type RunningJob } from "../findings/use-stuck";
import { Elapsed } from "../ui";

/** A ticking duration that turns red once the job is stuck. */
export function RunningTime({ job }: { job: RunningJob }): ReactNode {
  const since = job.startedAt;
  if (!useStuck(job)) return <Elapsed since={since} />;
  return (
    <span className="font-medium whitespace-nowrap text-bad">
      <TriangleAlert role="img" aria-label="Stuck" className="mr-1 inline size-3.5 align-[-2px]" />
      <Elapsed since={since} />
    </span>
  );
}
