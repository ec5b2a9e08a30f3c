import type { Queryable } from "../../../../db/connection";
import { RUNS_DEPLOY, type Deploy } from "../../../config/deploys";
import { SEND_TASK } from "../../../model/config/config";
import { WRITE_TASK } from "../../../model/sync";
import { UNDO_TASK } from "../../steps/model/step";

/** The attempts that ended in ten seconds. */
export type Bucket = [at: number, completed: number, failed: number];

/** The attempts of one task for one rule, or for none. */
export interface TaskAttempts {
  task: string;
  rule: string;
  sync: boolean;
  /** The latest first. */
  buckets: Bucket[];
  /** The same for each step that has failed, of the attempts that came to it. */
  steps: Bucket[][];
}

export interface Rate {
  failed: number;
  attempts: number;
}

/** Fewer would let chance make a task that fails now and then look broken. */
const SAMPLE = 20;
const RECOVERED_AFTER = 5;

/** Those with failures in the window. What an older version of the code did is left out, so a fix shows at once. */
export function readTaskAttempts(
  sql: Queryable,
  windowMs: number,
  leastFailures: number,
): Promise<TaskAttempts[]> {
  const buckets = sql`json_agg(json_build_array(date_part('epoch', at) * 1000, completed, failed) order by at desc) as buckets`;
  return sql<TaskAttempts[]>`
    with latest as (select * from signalbox.deploy order by id desc limit 1),
    stats as not materialized (
      select * from signalbox.task_stat
      where at > now() - ${windowMs}::float8 * interval '1 ms' - interval '10 seconds'),
    troubled as (
      select task, rule from stats where failed > 0 and task not in (${SEND_TASK}, ${WRITE_TASK}, ${UNDO_TASK})
      group by 1, 2 having sum(failed) >= ${leastFailures}::int),
    counted as materialized (
      select task, rule, at, queue, completed, failed, by_step from stats join troubled using (task, rule)
      where exists (select from troubled) and completed + failed > 0
        and (at >= (select at from latest) or node_id in (select n.id from signalbox.node n join latest d on ${sql.unsafe(RUNS_DEPLOY)}))),
    of_steps as (
      select task, rule, json_agg(buckets) as steps from (
        select task, rule, ${buckets} from (
          select task, rule, step, at, sum((counts ->> 0)::int) as completed, sum((counts ->> 1)::int) as failed
          from counted, jsonb_each(by_step) as s (step, counts) group by 1, 2, 3, 4) buckets
        group by task, rule, step having sum(failed) >= ${leastFailures}::int) steps
      group by 1, 2)
    select task, rule, sync, buckets, coalesce(steps, '[]') as steps from (
      select task, rule, bool_or(sync) as sync, ${buckets} from (
        select task, rule, at, bool_or(queue = '') as sync, sum(completed) as completed, sum(failed) as failed
        from counted group by 1, 2, 3) buckets
      group by 1, 2) tasks
    left join of_steps using (task, rule)`;
}

/**
 * Over the latest twenty attempts or so, since an hour of successes must not hide a task that has begun to fail.
 * Nothing if the very latest have all succeeded.
 */
export function latestRate(buckets: readonly Bucket[]): Rate | undefined {
  const rate = { failed: 0, attempts: 0 };
  for (const [, completed, failed] of buckets) {
    rate.failed += failed;
    rate.attempts += completed + failed;
    if (rate.failed === 0 && rate.attempts >= RECOVERED_AFTER) return undefined;
    if (rate.attempts >= SAMPLE) break;
  }
  return rate;
}

/** The latest deploy, if it came within an hour before the failures, and the task had been well until then. */
export async function readSuspectDeploy(
  sql: Queryable,
  task: string,
  failingSince: number,
): Promise<Omit<Deploy, "first"> | undefined> {
  const [deploy] = await sql<Omit<Deploy, "first">[]>`
    select at, coalesce(release, code_version) as release from (select * from signalbox.deploy order by id desc limit 1) d
    where at > ${new Date(failingSince)}::timestamptz - interval '1 hour'
      and exists (select from signalbox.deploy where id < d.id)
      and (select coalesce(sum(failed) * 4 <= sum(completed), true) from signalbox.task_stat
           where task = ${task} and at between d.at - interval '10 minutes' and d.at
             and node_id not in (select id from signalbox.node n where ${sql.unsafe(RUNS_DEPLOY)}))`;
  return deploy;
}
