import { byIndex } from "../../../../db/by-index";
import type { Queryable } from "../../../../db/connection";
import { FRONT } from "../claim/lanes";
import { selectJobs } from "../reads/select-jobs";
import type { BacklogPart } from "./backlog";
import type { WaitingJob } from "./waiting";

// Of a lane with concurrency keys, this many jobs are read, and this many of their keys are explained one by one.
const KEYED_JOBS = 2000;
const KEYS = 20;

/** A job that stands for the part of a backlog which waits for the same reason. */
export interface Head {
  job: WaitingJob;
  count: number;
  /** Whether some of those jobs were not read, and so may have any key. */
  scaled: boolean;
  capped: boolean;
  oldestAgeMs: number;
}

interface HeadRow {
  position: number;
  id: string;
  concurrencyKey: string;
  seen: number;
}

/**
 * One head for each lane, and for each node's prefetched jobs of a lane. Keys wait for reasons of their own, so a
 * lane with keys has a head for each of its largest, and one for the rest, and its count is shared out among them.
 */
export async function readHeads(
  sql: Queryable,
  backlog: readonly BacklogPart[],
  hasKeys: (task: string) => boolean,
): Promise<Head[]> {
  const parts = backlog.filter((part) => part.state !== "running");
  if (parts.length === 0) return [];
  const lanes = parts.map(({ queue, task, nodeId, head }, position) => {
    return {
      ...(head ?? FRONT),
      position,
      queue,
      task,
      node_id: nodeId,
      look: hasKeys(task) ? KEYED_JOBS : 1,
    };
  });
  const anyPrefetched = parts.some((part) => part.state === "prefetched");
  const statement = sql<HeadRow[]>`
    with lane as (
      select * from jsonb_to_recordset(${JSON.stringify(lanes)}::text::jsonb)
        as l (position integer, queue text, task text, node_id bigint, look integer,
          priority integer, "runAt" timestamptz, id bigint))
    select position, head.* from lane, lateral (
      select (array_agg(id order by rank))[1] as id,
             (array_agg(concurrency_key order by rank))[1] as "concurrencyKey", sum(count)::integer as seen
      from (
        select concurrency_key, min(id) as id, count(*), row_number() over (order by count(*) desc, min(id)) as rank
        from (select id, concurrency_key from signalbox.live_job j
              where j.state = 'ready' and j.queue = lane.queue and j.task = lane.task
                and (j.priority, j.run_at, j.id) >= (lane.priority, lane."runAt", lane.id)
              order by priority, run_at, id limit lane.look) as first
        group by concurrency_key) as keys
      group by least(rank, ${KEYS + 1}::integer)) as head
    where lane.node_id is null
    union all
    select position, first.id, '', 1 from lane join (
      select node_id, queue, task, min(id) as id from (${selectJobs(sql, { state: "prefetched" })}) j
      where ${anyPrefetched}::boolean group by node_id, queue, task) as first using (node_id, queue, task)`;
  const rows = await byIndex(sql, statement);

  const byPart = parts.map((): HeadRow[] => []);
  for (const row of rows) byPart[row.position]?.push(row);
  return parts.flatMap(({ queue, task, state, nodeId, count, capped, oldestAgeMs }, position) => {
    const heads = byPart[position] ?? [];
    let [left, unseen] = [count, heads.reduce((sum, head) => sum + head.seen, 0)];
    return heads.map(({ id, concurrencyKey, seen }) => {
      const share = Math.round((left * seen) / unseen);
      [left, unseen] = [left - share, unseen - seen];
      // The other columns matter only to a job that is not yet due.
      const due = { runAt: new Date(0), failures: 0, held: false, behind: null, rule: null };
      return {
        job: { id, concurrencyKey, queue, task, state, nodeId, ...due },
        count: share,
        scaled: share > seen,
        capped,
        oldestAgeMs,
      };
    });
  });
}
