import type { Queryable } from "../../../../db/connection";

/** The jobs of one concurrency key that may start now, in order. */
export interface KeyedJobs {
  key: string;
  priority: number;
  ids: string[];
}

// How many keys one look may pass. With more than this at their limit, the next look goes on from there.
const MAX_STEPS = 2000;

/** Goes round a lane's keys from the one past `after`. The last entry has no jobs if the look was cut short. */
export function readKeyedJobs(
  sql: Queryable,
  { queue, task }: { queue: string; task: string },
  { limit, after, want }: { limit: number | null; after: string; want: number },
): Promise<KeyedJobs[]> {
  return sql<KeyedJobs[]>`
    select * from signalbox.keyed_jobs(${queue}, ${task}, ${limit}::integer, ${after}, ${want}::integer, ${MAX_STEPS}::integer)`;
}

/** Takes one job from each key in turn. `last` is the key that the next round should start after. */
export function takeRoundRobin(
  keys: readonly KeyedJobs[],
  count: number,
): { ids: string[]; last: string | undefined } {
  const ids: string[] = [];
  let last: string | undefined;
  for (let round = 0, open = keys; ids.length < count && open.length > 0; round++) {
    open = open.filter((key) => key.ids.length > round);
    for (const key of open.slice(0, count - ids.length)) {
      ids.push(key.ids[round] as string);
      last = key.key;
    }
  }
  return { ids, last };
}

export interface KeyUse {
  claimed: number;
  /** The first in its order of enqueue. */
  firstId: string | null;
}

export type KeyUsage = (job: { task: string; concurrencyKey: string }) => KeyUse | undefined;

export async function readKeyUsage(
  sql: Queryable,
  jobs: readonly { task: string; concurrencyKey: string }[],
): Promise<KeyUsage> {
  const keyed = jobs.filter((job) => job.concurrencyKey);
  if (keyed.length === 0) return () => undefined;
  const rows = await sql<(KeyUse & { task: string; key: string })[]>`
    select k.task, k.key, u.claimed, u.first_id as "firstId"
    from (
      select distinct * from unnest(${keyed.map((job) => job.task)}::text[], ${keyed.map((job) => job.concurrencyKey)}::text[])
    ) as k (task, key), signalbox.key_usage(k.task, k.key) as u`;
  const uses = new Map(rows.map((row) => [`${row.task}\0${row.key}`, row]));
  return ({ task, concurrencyKey }) => uses.get(`${task}\0${concurrencyKey}`);
}
