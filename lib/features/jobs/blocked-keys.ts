import { byIndex } from "../../../db/by-index";
import type { Queryable } from "../../../db/connection";
import type { Settings } from "../../config/settings";
import { countJobs, findFailingHeads, type FailingHead } from "../../engine/store";
import { groupBy } from "../../model/group-by";
import { thresholdsOf, type Pass } from "../findings";

/** So many failures in a row are no passing fault. */
const POISON_FAILURES = 3;
/** Fewer block a key only by a long wait for the retry: this many times `blockedAfter`, and at least this long. */
const LONG_WAIT_FACTOR = 3;
const LONG_WAIT_MS = 10_000;
/** With fewer failing keys than this, the task itself is not suspected. */
const MANY_KEYS = 3;
const MOST_STEPS = 300;

/** Those of tasks that are not paused: a pause is then what holds their jobs. */
export async function readFailingHeads(sql: Queryable, { tasks, queues }: Settings): Promise<FailingHead[]> {
  const ordered = [...tasks.values()].flatMap(({ name, concurrency, concurrencyKey }) =>
    concurrency === 1 && concurrencyKey !== undefined ? name : [],
  );
  const parked = await byIndex(
    sql,
    sql<{ id: string; failures: number }[]>`
    select job_id as id, max(tries) as failures from (
      select job_id, tries from signalbox.step where state = 'retrying' order by tries desc limit ${MOST_STEPS}::integer) s
    group by job_id`,
  );
  const heads = await findFailingHeads(sql, ordered, parked);
  return heads.filter(({ task, queue }) => !tasks.get(task)?.paused && !queues.get(queue)?.paused);
}

/** Whether jobs wait for it, and nothing suggests that they will soon stop. */
export function blocksKey(
  { holds, failures, state, runAt, firstFailedAt }: FailingHead,
  settings: Settings,
): boolean {
  const longMs = Math.max(LONG_WAIT_MS, LONG_WAIT_FACTOR * thresholdsOf(settings).blockedAfter);
  const waitsLong =
    (state === "scheduled" || state === "parked") && runAt.getTime() - firstFailedAt.getTime() >= longMs;
  return holds && (failures >= POISON_FAILURES || waitsLong);
}

/** Several keys fail, and hardly a job has completed since half of them began to. */
async function failsForEveryKey(
  sql: Queryable,
  task: string,
  heads: readonly FailingHead[],
): Promise<boolean> {
  if (heads.length < MANY_KEYS) return false;
  const starts = heads.map(({ firstTriedAt }) => firstTriedAt.getTime()).sort((a, b) => a - b);
  const finishedSince = new Date(starts[Math.floor((starts.length - 1) / 2)] ?? 0);
  const enough = Math.ceil(heads.length / 2);
  return (await countJobs(sql, { task, state: "completed", finishedSince, limit: enough })) < enough;
}

/**
 * By task, the failing jobs that others wait for, whether or not they block their keys yet. A task that fails for every key
 * is left out, since that is a `failing-task`.
 */
export async function heldKeys({ sql, settings }: Pass): Promise<Map<string, FailingHead[]>> {
  const held = new Map<string, FailingHead[]>();
  for (const heads of groupBy(await readFailingHeads(sql, settings), ({ task }) => task)) {
    const [{ task }, holding] = [heads[0], heads.filter(({ holds }) => holds)];
    if (holding.length > 0 && !(await failsForEveryKey(sql, task, heads))) held.set(task, holding);
  }
  return held;
}

/** Whether its failures are those of jobs at the heads of a few keys, and few others have failed for good. */
export async function failsOnlyAtKeys(pass: Pass, task: string): Promise<boolean> {
  const heads = (await pass.once(heldKeys)).get(task);
  if (!heads) return false;
  const finishedSince = new Date(Math.min(...heads.map(({ firstTriedAt }) => firstTriedAt.getTime())));
  const limit = pass.thresholds.failureCount;
  return (await countJobs(pass.sql, { task, state: "failed", finishedSince, limit })) < limit;
}
