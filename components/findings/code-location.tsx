import type { BlamedCode as Code } from "@/lib/features/findings/model/api";
import type { ReactNode } from "react";
import { jobUrl } from "../api/url";
import { SourceLines } from "../job/source-lines";
import { Link } from "../ui";

const ACTIVITIES: Record<Code["activity"], string> = {
  spinning: "Spinning at",
  awaiting: "Awaiting at",
  blocked: "Blocked in a native call at",
  locked: "Waiting for a database lock at",
  // Also the place of an error, which is no activity.
  unknown: "At",
};

/** With `around`, only that many lines on each side of the one at fault. */
export function CodeLocation({ code, around }: { code: Code; around?: number }): ReactNode {
  const { activity, frame, source, jobId } = code;
  return (
    <div className="min-w-0 overflow-clip rounded-md border bg-canvas">
      <p className="flex flex-wrap justify-between gap-x-4 px-3 py-1.5 text-xs">
        <span className="min-w-0 wrap-anywhere">
          {ACTIVITIES[activity]}{" "}
          <strong className="font-mono">
            {frame.file}:{frame.line}
          </strong>
        </span>
        <Link href={jobUrl(jobId)} className="text-muted">
          Stack and log of job #{jobId}
        </Link>
      </p>
      {source && <SourceLines source={source} around={around} tone="bad" className="border-t" />}
    </div>
  );
}
