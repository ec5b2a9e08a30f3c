import { byIndex } from "../../../../db/by-index";
import type { Queryable } from "../../../../db/connection";
import type { LogLine, Progress } from "../../../model/jobs/evidence";
import { jsonOrNull } from "../outcome/outcome";
import { unbatchJobs } from "./unbatch";

export interface RunningJob {
  jobId: string;
  claim: string;
  batch?: string;
  worker: string;
  backend: string;
  /** Milliseconds since 1970. */
  startedAt: number;
  /** Left out when unchanged. */
  log?: LogLine[];
  progress?: Progress;
  /** For a write: the sync rule that it is in. Empty for none. */
  rule?: string;
}

/**
 * Shows jobs as running, with their latest log and progress, and returns the ids that it wrote. A request to
 * cancel one has come too late. It passes over locked rows, so it never holds up, or deadlocks with, an outcome.
 */
export async function markRunning(sql: Queryable, jobs: readonly RunningJob[]): Promise<Set<string>> {
  const batched = jobs.flatMap(({ jobId, batch }) => (batch === undefined ? [] : jobId));
  if (batched.length > 0) await unbatchJobs(sql, { id: batched }, { skipLocked: true });
  const rows = await byIndex(
    sql,
    sql<{ id: string }[]>`
    update signalbox.live_job j
    set state = 'running', worker = r.worker, backend = r.backend, started_at = to_timestamp(r.started_ms / 1000),
      log = coalesce(r.log::json, j.log), progress = coalesce(r.progress::json, j.progress),
      rule = nullif(coalesce(r.rule, j.rule), ''),
      stop = nullif(j.stop, 'cancel'), stop_by = case when j.stop = 'kill' then j.stop_by end
    from unnest(
      ${jobs.map((job) => job.jobId)}::bigint[], ${jobs.map((job) => job.claim)}::bigint[],
      ${jobs.map((job) => job.worker)}::text[], ${jobs.map((job) => job.backend)}::text[],
      ${jobs.map((job) => job.startedAt)}::float8[], ${jobs.map((job) => jsonOrNull(job.log))}::text[],
      ${jobs.map((job) => jsonOrNull(job.progress))}::text[], ${jobs.map((job) => job.rule ?? null)}::text[]
    ) as r (id, claim, worker, backend, started_ms, log, progress, rule),
    lateral (select id from signalbox.live_job where id = r.id for update skip locked) as free
    where j.id between free.id and free.id and j.claim is not distinct from r.claim
    returning j.id`,
  );
  return new Set(rows.map((row) => row.id));
}
