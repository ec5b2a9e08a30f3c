import type { Holder } from "@/lib/features/findings/model/api";
import type { ReactNode } from "react";
import { JobLink, Time } from "../ui";

/** The database session that others wait for, with its last statement. */
export function LockHolder({ holder }: { holder: Holder }): ReactNode {
  const { pid, application, user, state, query, since, jobId } = holder;
  return (
    <div className="min-w-0 overflow-clip rounded-md border bg-canvas text-xs">
      <p className="px-3 py-1.5 wrap-anywhere">
        Held by{" "}
        <strong>
          {jobId ? (
            <>
              job <JobLink id={jobId} />
            </>
          ) : (
            application || "an unnamed session"
          )}
        </strong>{" "}
        <span className="text-muted">
          {[`process ${pid}`, user && `user ${user}`, state].filter(Boolean).join(" · ")}
          {since && (
            <>
              {" "}
              · begun at <Time at={since} />
            </>
          )}
        </span>
      </p>
      {query && (
        <p className="border-t px-3 py-2">
          <code title={query} className="line-clamp-4 font-mono wrap-anywhere whitespace-pre-wrap">
            {query}
          </code>
        </p>
      )}
    </div>
  );
}
