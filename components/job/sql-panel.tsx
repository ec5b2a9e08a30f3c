import type { ReactNode } from "react";
import { useLive } from "../api/use-live";
import { Blockers } from "../transactions/current-sql";
import { Elapsed, Panel } from "../ui";

/** What a running job's `ctx.sql` is doing, if anything. */
export function SqlPanel({ jobId, task }: { jobId: string; task: string }): ReactNode {
  const running = useLive("/transactions", { query: { q: jobId, task } }).data;
  const sql = running?.items.find(({ id }) => id === jobId)?.sql;
  if (!sql) return null;
  const note = (
    <>
      {sql.state}
      {sql.queryStartedAt && (
        <>
          , started <Elapsed since={sql.queryStartedAt} /> ago
        </>
      )}
      {sql.waitEvent && `, waiting on ${sql.waitEvent}`}
      {sql.shared && ". Its worker runs several jobs, so this may be a neighbour's"}
    </>
  );
  return (
    <Panel title="Current SQL" note={note}>
      <pre className="font-mono text-xs wrap-anywhere whitespace-pre-wrap">{sql.query}</pre>
      <Blockers blockers={sql.blockedBy} whole />
    </Panel>
  );
}
