import { TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { Elapsed } from "../ui/time";
import { useStuck } from "../workers/use-nodes";

/** A ticking duration that turns red once the job is stuck. */
export function RunningTime({ since }: { since: string }): ReactNode {
  if (!useStuck(since)) return <Elapsed since={since} />;
  return (
    <span className="font-medium whitespace-nowrap text-bad">
      <TriangleAlert role="img" aria-label="Stuck" className="mr-1 inline size-3.5 align-[-2px]" />
      <Elapsed since={since} />
    </span>
  );
}
