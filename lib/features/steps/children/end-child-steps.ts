import { byIndex } from "../../../../db/by-index";
import type { Queryable } from "../../../../db/connection";
import type { JobError } from "../../../model/jobs/evidence";
import type { JobState } from "../../../model/states";
import { rowWithId } from "../by-id";
import { wakeJobs } from "../waits/wake-jobs";

interface EndedChild {
  id: string;
  task: string;
  state: JobState;
  /** JSON text. */
  result: string | null;
  error: JobError | null;
}

function errorOf({ id, task, state, error }: EndedChild): JobError {
  const fate = state === "failed" ? "failed" : `was ${state}`;
  const message = `Job ${id} of task ${task} ${fate}${error ? `: ${error.message.slice(0, 500)}` : ""}`;
  return { name: "JobFailedError", message, cause: error ? { ...error, step: undefined } : undefined };
}

/** Ends the steps that wait for these children. Those in `undoing` end with the child's own undo. */
export async function endChildSteps(
  tx: Queryable,
  children: readonly EndedChild[],
  undoing: readonly string[] = [],
): Promise<void> {
  if (children.length === 0) return;
  const rows = children.map((child) => ({
    id: child.id,
    state: child.state === "completed" ? "completed" : undoing.includes(child.id) ? "waiting" : "failed",
    ...(child.state === "completed" ? { result: child.result } : { error: JSON.stringify(errorOf(child)) }),
  }));
  const ended = await byIndex(
    tx,
    tx<{ jobId: string; state: string }[]>`
    update signalbox.step s
    set (state, result, error, final, finished_at) = (
      select c.state, c.result, c.error::json, c.state = 'failed', case when c.state <> 'waiting' then clock_timestamp() end
      from jsonb_to_record(${rowWithId(tx, rows, tx`s.child_id`)}) as c (state text, result text, error text))
    where s.child_id = any (${rows.map(({ id }) => id)}::bigint[]) and (s.state = 'waiting') is true
    returning s.job_id as "jobId", s.state`,
  );
  await wakeJobs(
    tx,
    ended.flatMap(({ jobId, state }) => (state === "waiting" ? [] : jobId)),
  );
}

/** For children whose own undos have ended. */
export async function endUndoneChildSteps(tx: Queryable, ids: readonly string[]): Promise<void> {
  const ended = await byIndex(
    tx,
    tx<{ jobId: string }[]>`
    update signalbox.step set state = 'failed', final = true, finished_at = clock_timestamp()
    where child_id = any (${ids}::bigint[]) and state = 'waiting' returning job_id as "jobId"`,
  );
  await wakeJobs(
    tx,
    ended.map(({ jobId }) => jobId),
  );
}
