import type postgres from "postgres";
import { byIndex } from "../../../../db/by-index";
import type { Queryable } from "../../../../db/connection";
import type { Settings } from "../../../config/settings";
import type { LaneName } from "../claim/lanes";
import { perKeyRate, type AnyLimit } from "./limits";

// A rate limit with `perKey` is a limit of its own for each key. Its kind names the task, and its name is the key.

/** The most jobs of a lane, and the most starts of a task, that one reading counts. */
const MOST_COUNTED = 100_000;
const LONGEST_KEYS = 5;

export const keyKind = (task: string): string => `key of ${task}`;

export function keyRateOf(
  settings: Settings,
  { task, concurrencyKey }: { task: string; concurrencyKey: string },
): AnyLimit | undefined {
  const rate = concurrencyKey ? perKeyRate(settings, task) : undefined;
  return rate && { kind: keyKind(task), name: concurrencyKey, ...rate };
}

/** A key that has ready jobs at a priority. */
export interface WaitingKey {
  priority: number;
  key: string;
}

export const BEFORE_ALL_KEYS: WaitingKey = { priority: -(2 ** 31), key: "" };

/** A statement for the next keys of each lane, in order. It takes one index probe to each, whatever its backlog. */
export function nextKeys(
  sql: Queryable,
  lanes: readonly (LaneName & { after: WaitingKey })[],
  count: number,
): postgres.PendingQuery<{ keys: WaitingKey[] }[]> {
  const rows = lanes.map(({ queue, task, after }) => ({ queue, task, ...after }));
  return sql`
    select (
      with recursive hop (step, priority, key) as (
        select 0, lane.priority, lane.key
        union all
        select hop.step + 1, next.* from hop, lateral (
          select j.priority, j.concurrency_key from signalbox.live_job j
          where j.state = 'ready' and j.queue = lane.queue and j.task = lane.task and j.concurrency_key <> ''
            and (j.priority, j.concurrency_key) > (hop.priority, hop.key)
          order by j.priority, j.concurrency_key, j.run_at, j.id limit 1) as next
        where hop.step < ${count}::integer)
      select coalesce(json_agg(json_build_object('priority', priority, 'key', key)), '[]') from hop where step > 0) as keys
    from json_to_recordset(${JSON.stringify(rows)}::text::json) as lane (queue text, task text, priority integer, key text)`;
}

/** By task with a `perKey` limit: the starts of its busiest key in the last `per`. */
export async function readBusiestKeys(sql: Queryable, settings: Settings): Promise<Map<string, number>> {
  const rates = [...settings.tasks.keys()].flatMap((task) => {
    const rate = perKeyRate(settings, task);
    return rate ? { task, kind: keyKind(task), per: rate.per } : [];
  });
  if (rates.length === 0) return new Map();
  const rows = await byIndex(
    sql,
    sql<{ task: string; used: number }[]>`
    select task, (
      select coalesce(max(used), 0)::integer from (
        select sum(count) as used from (
          select name, count from signalbox.rate_use u
          where u.kind = rate.kind and (u.started_by is null or u.started_by > now() - rate.per * interval '1 ms')
          order by name limit ${MOST_COUNTED}::integer) as uses
        group by name) as keys) as used
    from json_to_recordset(${JSON.stringify(rates)}::text::json) as rate (task text, kind text, per float8)`,
  );
  return new Map(rows.map(({ task, used }) => [task, used]));
}

/** The ready jobs of one key in one queue, and the rate limit that they are under. */
export interface KeyBacklog {
  queue: string;
  count: number;
  limit: AnyLimit;
}

/** Of each lane under a `perKey` limit, the keys with the most ready jobs. */
export async function readLongestKeys(
  sql: Queryable,
  settings: Settings,
  lanes: readonly LaneName[],
): Promise<KeyBacklog[]> {
  const rated = lanes.flatMap(({ queue, task }) => (perKeyRate(settings, task) ? { queue, task } : []));
  if (rated.length === 0) return [];
  const rows = await byIndex(
    sql,
    sql<(LaneName & { concurrencyKey: string; count: number })[]>`
    select lane.*, longest.*
    from json_to_recordset(${JSON.stringify(rated)}::text::json) as lane (queue text, task text), lateral (
      select concurrency_key as "concurrencyKey", count(*)::integer from (
        select j.concurrency_key from signalbox.live_job j
        where j.state = 'ready' and j.queue = lane.queue and j.task = lane.task and j.concurrency_key <> ''
        order by j.priority, j.concurrency_key limit ${Math.ceil(MOST_COUNTED / rated.length)}::integer) as jobs
      group by 1 order by 2 desc limit ${LONGEST_KEYS}::integer) as longest`,
  );
  return rows.flatMap((row) => {
    const limit = keyRateOf(settings, row);
    return limit ? { queue: row.queue, count: row.count, limit } : [];
  });
}
