import type { Fragment } from "postgres";
import type { Queryable } from "../../../db/connection";
import { lockKeys, selectKeysInUse } from "../../engine/store";
import type { TaskSettings } from "../../model/config/settings";
import { LIMITS } from "../../model/limits";
import { OLD_JOB, type Source } from "./source";

// A plan is the temporary table `moving`, with a row for each of the source's jobs. So no payload leaves the database,
// and a dry run decides just as the move does.

export interface Wanted {
  /** Those that the config has. */
  tasks: readonly TaskSettings[];
  /** The names of those whose jobs are to move. */
  chosen: readonly string[];
  /** The time of a preview. Later jobs stay. */
  createdBy?: string;
}

const JSON_STRING = String.raw`"(?:[^"\\]|\\.)*"`;

/** Only the brackets go to jsonb, which refuses some payloads that json holds. */
function isTooDeep(tx: Queryable): Fragment {
  const brackets = tx`translate(regexp_replace(regexp_replace(payload::text, ${JSON_STRING}::text, '', 'g'),
    '[^][{}]+', '', 'g'), '{}', '[]')`;
  return tx`case when length(payload::text) - length(translate(payload::text, '[{', '')) > ${LIMITS.payloadDepth}::integer
    then ('[' || replace(${brackets}, '][', '],[') || ']')::jsonb @? ${`strict $.**{${LIMITS.payloadDepth + 1}}`}::text::jsonpath end`;
}

async function readOldJobs(tx: Queryable, source: Source, wanted: Wanted, locking: boolean): Promise<void> {
  const { tasks, chosen, createdBy = "infinity" } = wanted;
  await tx.unsafe(`
    create temporary table moving (${OLD_JOB}, stays text) on commit drop;
    create temporary table moving_lock (task text, ref text) on commit drop`);
  // The jobs are read after they are locked, so a job that an old worker has claimed first is seen to be running.
  if (locking) await tx`insert into moving_lock ${source.lockWaiting(tx, chosen)}`;
  await tx`analyze moving_lock`;
  await tx`
    insert into moving
    select j.*, case
      when state <> 'waiting' then state
      when obstacle = 'internal' then obstacle
      when j.task <> all (${tasks.map(({ name }) => name)}::text[]) then 'unknown-task'
      when j.task <> all (${chosen}::text[]) then 'not-chosen'
      when obstacle is not null then obstacle
      when created_at > ${createdBy}::text::timestamptz then 'new'
      when ${locking}::boolean and l.ref is null then 'busy'
      when octet_length(payload::text) > ${LIMITS.payloadBytes}::integer then 'too-large'
      when ${isTooDeep(tx)} then 'too-deep'
      when run_at not between '0001-01-01Z' and '9999-12-31Z' then 'no-time' end
    from (${source.selectJobs(tx)})
      as j (task, ref, state, position, payload, key, priority, run_at, created_at, retries, timeout_ms, series, obstacle, quirks)
    left join moving_lock l on (l.task, l.ref) = (j.task, j.ref)`;
  await tx`analyze moving (task, ref, key, series, stays, position)`;
  // Split between two queues, its jobs could overlap.
  await tx`
    update moving set stays = 'series' where stays is null and series in (select series from moving where stays is not null)`;
}

/**
 * Makes the tables `moving`, with why each job `stays` or else null, and `moving_choice`, with what becomes of each
 * one that moves. With `locking`, nothing can change that until the transaction ends.
 */
export async function planMove(
  tx: Queryable,
  source: Source,
  wanted: Wanted,
  locking: boolean,
): Promise<void> {
  // Row security would hide jobs without a word. This makes it an error.
  await tx`select set_config('row_security', 'off', true), set_config('jit', 'off', true)`;
  await readOldJobs(tx, source, wanted, locking);
  const fits = tx`length(key) <= ${LIMITS.nameLength}::integer`;
  if (locking) await lockKeys(tx, tx`select task, key from moving where stays is null and ${fits}`);
  const tasks = wanted.tasks.map(({ name, retries, timeout, concurrency, concurrencyKey }) => ({
    name,
    retries,
    timeout,
    alone: concurrency === 1 && !concurrencyKey,
  }));
  await tx`
    create temporary table moving_choice on commit drop as
    select position, m.task, m.retries <> t.retries as own_retries, timeout_ms > t.timeout as shorter_timeout,
      case when m.key is null then null
        when length(m.key) > ${LIMITS.nameLength}::integer then 'key-too-long'
        when used.key is not null then 'key-in-use'
        when position > min(position) over same_key then 'key-shared' else 'kept' end as key_fate,
      -- A task that runs one job at a time needs no chain, unless the series has other tasks too.
      series is not null and not (t.alone and min(m.task) over same_series = max(m.task) over same_series) as chained
    from (select position, task, key, series, retries, timeout_ms from moving where stays is null) m
    join jsonb_to_recordset(${JSON.stringify(tasks)}::text::jsonb) as t (name text, retries integer, timeout float8, alone boolean)
      on t.name = m.task
    left join (${selectKeysInUse(tx)}) used on (used.task, used.key) = (m.task, m.key)
    window same_key as (partition by m.task, m.key), same_series as (partition by series)`;
  await tx`analyze moving_choice`;
}
