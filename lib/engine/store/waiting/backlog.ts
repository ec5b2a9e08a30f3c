import type { Queryable } from "../../../../db/connection";
import { indexedRead } from "../../../../db/indexed-read";
import { type LanePosition, type SeenLane } from "../claim/lanes";
import { selectJobs } from "../reads/select-jobs";
import { sampleLanes } from "./backlog-sample";
import { currentLanes } from "./current-lanes";

/** How many ready jobs one reading counts, over all lanes. */
const COUNT_BUDGET = 200_000;
/** The same for a table with more rows than that, whose long lanes will have to be estimated anyway, and for chores. */
export const QUICK_COUNT = 20_000;
const SHORT_LANE = 1000;

/** Jobs of one queue and task that are due and unfinished: ready, or held by one node. */
export interface BacklogPart {
  queue: string;
  task: string;
  state: "ready" | "prefetched" | "running";
  nodeId: string | null;
  /** Of ready jobs: where their lane begins. */
  head: LanePosition | null;
  count: number;
  /** Too many to count: `count` is a low estimate, and the oldest is that of the jobs that will be claimed first. */
  capped: boolean;
  meanAgeMs: number;
  oldestAgeMs: number;
}

export interface BacklogSummary {
  ready: number;
  prefetched: number;
  running: number;
  /** Ready and prefetched. The ages are theirs. */
  waiting: number;
  capped: boolean;
  meanAgeMs: number;
  oldestAgeMs: number;
}

/**
 * One statement, so that a job that is being claimed counts once. The long lanes share the budget.
 * Each is read from its head, as the front of a lane is dead until a vacuum.
 */
function countBacklog(sql: Queryable, lanes: readonly SeenLane[], budget: number): Promise<BacklogPart[]> {
  const heads = lanes.map(({ queue, task, head }) => ({ queue, task, ...head }));
  const inLane = sql`
    from signalbox.live_job j where state = 'ready' and j.queue = lane.queue and j.task = lane.task
      and (j.priority, j.run_at, j.id) >= (lane.priority, lane.run_at, lane.id)
    order by priority, run_at, id`;
  return sql<BacklogPart[]>`
    with lane as materialized (
      select * from rows from (json_to_recordset(${JSON.stringify(heads)}::text::json)
        as (queue text, task text, priority integer, "runAt" timestamptz, id bigint)) as lane (queue, task, priority, run_at, id)
    ), budget as materialized (
      select ${SHORT_LANE}::int + case when pg_stat_get_live_tuples('signalbox.live_job'::regclass) > ${COUNT_BUDGET}::int * 1.1
        then ${QUICK_COUNT}::int else ${budget}::int end / greatest(count(*), 1) as cap from lane
      where (select id ${inLane} offset ${SHORT_LANE}::int limit 1) is not null
    ), part as (
      select queue, task, 'ready' as state, null::int8 as node_id, count, count = cap as capped, mean, oldest,
        json_build_object('priority', priority, 'runAt', run_at, 'id', id::text) as head
      from lane, budget, lateral (
        select count(*), avg(date_part('epoch', run_at)) as mean, min(run_at) as oldest
        from (select run_at ${inLane} limit cap) counted) totals
      where count > 0
      union all
      select queue, task, state, node_id, count(*), false, avg(date_part('epoch', run_at)), min(run_at), null
      from (${selectJobs(sql, { state: "live", claimed: true })}) j group by queue, task, state, node_id
    )
    select queue, task, state, node_id as "nodeId", count::int, capped, head,
           greatest(date_part('epoch', now()) - mean, 0) * 1000 as "meanAgeMs",
           greatest(date_part('epoch', now()) - date_part('epoch', oldest), 0) * 1000 as "oldestAgeMs"
    from part`;
}

export async function readBacklog(sql: Queryable, budget = COUNT_BUDGET): Promise<BacklogPart[]> {
  const lanes = await currentLanes(sql);
  const parts = await indexedRead(sql, (tx) => countBacklog(tx, lanes, budget));
  if (!parts.some((part) => part.capped)) return parts;
  const estimates = await sampleLanes(sql);
  return parts.map((part) => {
    const lane =
      part.capped && estimates.find(({ queue, task }) => queue === part.queue && task === part.task);
    if (!lane || lane.atLeast <= part.count) return part;
    // The digits past the second would be noise.
    const unit = 10 ** (String(lane.atLeast).length - 2);
    const count = Math.max(part.count, lane.atLeast - (lane.atLeast % unit));
    return { ...part, count, meanAgeMs: Math.min(lane.meanAgeMs, part.oldestAgeMs) };
  });
}

export function summarise(parts: readonly BacklogPart[]): BacklogSummary {
  const counts = { ready: 0, prefetched: 0, running: 0 };
  let totalAgeMs = 0;
  let oldestAgeMs = 0;
  for (const part of parts) {
    counts[part.state] += part.count;
    if (part.state === "running") continue;
    totalAgeMs += part.meanAgeMs * part.count;
    oldestAgeMs = Math.max(oldestAgeMs, part.oldestAgeMs);
  }
  const waiting = counts.ready + counts.prefetched;
  return {
    ...counts,
    waiting,
    capped: parts.some((part) => part.capped),
    meanAgeMs: waiting && Math.round(totalAgeMs / waiting),
    oldestAgeMs: Math.round(oldestAgeMs),
  };
}
