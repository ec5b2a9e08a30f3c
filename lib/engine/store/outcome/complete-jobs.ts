import { arrayText } from "../../../../db/array-text";
import { byIndex } from "../../../../db/by-index";
import type { Queryable } from "../../../../db/connection";
import type { EndedAttempt, Outcome } from "./outcome";

export type Completion = Outcome & { attempt: EndedAttempt };

/** A lone job that an attempt on this node has completed, leaving at most a result. */
export function isCompletion(outcome: Outcome, node: string | undefined): outcome is Completion {
  const { alone, attempt, next } = outcome;
  if (!alone || next.kind !== "finish" || attempt?.outcome !== "completed" || attempt.node !== node)
    return false;
  return (attempt.stack ?? attempt.log ?? attempt.progress ?? attempt.rule) === undefined;
}

/** What `finishJobs` would do with them, for a sixth less of the database's time. Nearly every job ends here. */
export async function completeJobs(sql: Queryable, completions: readonly Completion[]): Promise<void> {
  const [first] = completions;
  if (!first) return;
  // Small numbers are much quicker to write and to read.
  const baseMs = Math.floor(first.attempt.startedAt);
  const micros = (ms: number): number => Math.round((ms - baseMs) * 1000);
  const numbers = (read: (each: Completion) => string | number): string =>
    `{${completions.map(read).join()}}`;
  await byIndex(
    sql,
    sql`
    with done as (
      delete from signalbox.job j using (
        select unnest(${numbers((each) => each.jobId)}::text::bigint[]) as id,
          unnest(${numbers((each) => each.claim)}::text::bigint[]) as claim,
          unnest(${numbers((each) => micros(each.attempt.startedAt))}::text::bigint[]) as started_us,
          unnest(${numbers((each) => micros(each.attempt.finishedAt))}::text::bigint[]) as finished_us,
          unnest(${arrayText(completions, (each) => each.attempt.worker)}::text::text[]) as worker,
          unnest(${arrayText(completions, (each) => each.attempt.result)}::text::json[]) as result) as f
      where j.id between f.id and f.id and j.claim is not distinct from f.claim
      returning j.id, to_timestamp((${baseMs * 1000}::bigint + f.started_us) / 1e6::float8) as started_at,
        to_timestamp((${baseMs * 1000}::bigint + f.finished_us) / 1e6::float8) as finished_at, j.run_at, j.created_at,
        j.priority, j.attempts + 1 as attempts, coalesce(j.first_task, j.task) as task,
        coalesce(j.first_queue, j.queue) as queue, j.payload, f.result, f.worker, j.progress, j.name, j.key, j.rule,
        j.depth, j.parent_id, j.rerun_of)
    insert into signalbox.job_history (id, started_at, finished_at, run_at, created_at, priority, attempts, task, queue,
      payload, result, worker, progress, name, key, rule, depth, parent_id, rerun_of, retention, state, outcome, node)
    select *, 'completed', 'completed', 'completed', ${first.attempt.node}::text from done`,
  );
}
