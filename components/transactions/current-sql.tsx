import type { Blocker, CurrentSql } from "@/lib/features/jobs/model/transactions";
import clsx from "clsx";
import { Lock } from "lucide-react";
import type { ReactNode } from "react";
import { Badge, Elapsed, JobLink } from "../ui";

export function CurrentSqlCell({ sql }: { sql: CurrentSql }): ReactNode {
  return (
    <div className="min-w-0">
      <div className="truncate" title={sql.query}>
        {sql.state !== "active" && <Badge>{sql.state}</Badge>}{" "}
        {sql.shared && (
          <Badge title="Its worker runs several jobs, so this may be a neighbour's statement">shared</Badge>
        )}{" "}
        <code className="font-mono text-xs">{sql.query}</code>
      </div>
      <Blockers blockers={sql.blockedBy} />
    </div>
  );
}

/** The sessions that hold the locks which a job waits for. Unless `whole`, only the first. */
export function Blockers({ blockers, whole }: { blockers: Blocker[]; whole?: boolean }): ReactNode {
  return blockers.slice(0, whole ? undefined : 1).map((blocker) => (
    <div
      key={blocker.pid}
      title={blocker.query}
      className={clsx("text-xs", whole ? "mt-3 wrap-anywhere" : "py-0.5 md:truncate")}
    >
      <Badge tone="warn" icon={Lock}>
        Blocked
      </Badge>{" "}
      by{" "}
      {blocker.jobId ? (
        <>
          job <JobLink id={blocker.jobId} />
        </>
      ) : (
        `${blocker.application || blocker.user || "a session"} (pid ${blocker.pid})`
      )}
      {!whole && blockers.length > 1 && ` and ${blockers.length - 1} more`}
      <span className="text-muted">
        , {blocker.state}
        {blocker.transactionStartedAt && (
          <>
            {" "}
            for <Elapsed since={blocker.transactionStartedAt} />
          </>
        )}
      </span>
      {whole && <pre className="mt-1.5 font-mono whitespace-pre-wrap text-muted">{blocker.query}</pre>}
    </div>
  ));
}
