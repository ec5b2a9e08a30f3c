import { TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { Elapsed } from "../ui/time";

export function RunningTime({ since, stuck }: { since: string; stuck: boolean }): ReactNode {
  if (!stuck) return <Elapsed since={since} />;
  return (
    <span className="font-medium whitespace-nowrap text-bad">
      <TriangleAlert role="img" aria-label="Stuck" className="mr-1 inline size-3.5 align-[-2px]" />
      <Elapsed since={since} />
    </span>
  );
}
