import type postgres from "postgres";
import type { Queryable } from "../../../db/connection";
import { allOf } from "../../../db/fragments";
import { SEND_TASK } from "../../model/config";
import { ASYNC } from "../../model/pools";
import { FINISHED_STATES, LIVE_STATES, type JobState } from "../../model/states";
import { finishedSource, liveCondition, liveSource, scanCondition, statesOf } from "./job-sources";
import type { JobFilter } from "./model/jobs";

type Fragment = postgres.Fragment;

/** A way through an index to some of the jobs that a filter may match. */
export interface Path {
  /** The jobs along it. `range` is a condition on the index's order. */
  rows(range?: Fragment): Fragment;
  /** What the index does not answer, as a condition on the rows. */
  test: Fragment | undefined;
  /** It holds so few jobs that a reader need not stop partway. */
  short?: boolean;
  /** Repeats a query on `rows` for each of the path's lanes, if it has any. */
  each(query: Fragment): Fragment;
}

interface Lane {
  queue: string;
  task: string;
  priority: number;
}

const FEW = 2000;
const MAX_LANES = 500;

const once = (query: Fragment): Fragment => query;
const isClaimed = (state: JobState): boolean => state === "prefetched" || state === "running";

/** `is true` keeps the planner from leaving the path for another index, whose jobs it would have to sort. */
function liveTest(sql: Queryable, filter: JobFilter): Fragment | undefined {
  const tests = [liveCondition(sql, filter), scanCondition(sql, filter)];
  return tests.some(Boolean) ? sql`(${allOf(sql, tests)}) is true` : undefined;
}

function livePath(sql: Queryable, filter: JobFilter, state?: JobState, where?: Fragment): Path {
  const short = filter.ids !== undefined || (state && isClaimed(state));
  // A short path is read whole and sorted. By stale statistics, a walk along all jobs in order might look cheaper.
  const fence = short ? sql`offset 0` : sql``;
  return {
    rows: (range) => sql`${liveSource(sql, { ids: filter.ids }, state, allOf(sql, [where, range]))} ${fence}`,
    test: liveTest(sql, filter),
    short,
    each: once,
  };
}

export function finishedPath(sql: Queryable, filter: JobFilter, state?: JobState): Path {
  return {
    rows: (range) => finishedSource(sql, filter, state, range),
    test: scanCondition(sql, { ...filter, parent: undefined }),
    short: filter.ids !== undefined,
    each: once,
  };
}

/** No index holds all ready jobs by due time, since each would slow every claim. Each lane's part of one does. */
async function readyPaths(sql: Queryable, filter: JobFilter): Promise<Path[]> {
  const all = await sql<Lane[]>`
    with recursive lane as (
      (select queue, task, priority from signalbox.job where state = 'ready' order by 1, 2, 3 limit 1)
      union all
      select following.* from lane, lateral (
        select queue, task, priority from signalbox.job
        where state = 'ready' and (queue, task, priority) > (lane.queue, lane.task, lane.priority)
        order by 1, 2, 3 limit 1) following)
    select * from lane limit ${MAX_LANES}::int`;
  if (all.length === MAX_LANES) return [livePath(sql, filter, "ready")];

  const along = (lanes: Lane[], rest: JobFilter): Path[] => {
    const path = livePath(sql, rest, "ready", sql`queue = lane.q and task = lane.t and priority = lane.p`);
    const each = (query: Fragment): Fragment => sql`
      select j.* from unnest(${lanes.map((lane) => lane.queue)}::text[], ${lanes.map((lane) => lane.task)}::text[],
        ${lanes.map((lane) => lane.priority)}::int[]) as lane (q, t, p), lateral (${query}) j`;
    return lanes.length > 0 ? [{ ...path, each }] : [];
  };
  const { queue, task, ...rest } = filter;
  const lanes = all.filter((lane) => !queue || lane.queue === queue);
  const own = lanes.filter((lane) => !task || lane.task === task);
  // A job that has been handed off, or is being sent, waits in the lane of that step.
  const steps = lanes.filter(
    (lane) => !own.includes(lane) && (lane.queue === ASYNC || lane.task === SEND_TASK),
  );
  return [...along(own, rest), ...along(steps, { ...rest, task })];
}

/** The paths that between them hold the unfinished jobs of a state, each in order of due time. */
export async function pathsOfState(sql: Queryable, filter: JobFilter, state: JobState): Promise<Path[]> {
  if (filter.node && !isClaimed(state)) return [];
  if (filter.ids) return [livePath(sql, filter, state)];
  if (state === "ready") return readyPaths(sql, filter);
  if (state !== "scheduled") return [livePath(sql, filter, state)];
  return [sql`held`, sql`not held`].map((held) => livePath(sql, filter, state, held));
}

/** The index of a rule's or a parent's jobs is in no useful order, but where they are few it can name them all. */
export async function narrowLive(sql: Queryable, filter: JobFilter): Promise<JobFilter> {
  const { rule, parent, ids } = filter;
  if (ids || !(rule || parent)) return filter;
  const rows = await sql<{ id: string }[]>`
    select id from signalbox.job
    where ${parent ? sql`parent_id = ${parent}::int8 order by parent_id` : sql`rule = ${rule ?? ""} order by rule, held`}
    limit ${FEW + 1}::int`;
  return rows.length > FEW ? filter : { ...filter, ids: rows.map((row) => row.id) };
}

export async function livePaths(sql: Queryable, filter: JobFilter, order: "id" | "time"): Promise<Path[]> {
  const states = statesOf(filter, LIVE_STATES);
  if (states.length === 0) return [];
  const narrowed = await narrowLive(sql, filter);
  if (order === "time" || filter.node)
    return (await Promise.all(states.map((state) => pathsOfState(sql, narrowed, state)))).flat();
  return (states.length === LIVE_STATES.length ? [undefined] : states).map((state) =>
    livePath(sql, narrowed, state),
  );
}

export function finishedPaths(sql: Queryable, filter: JobFilter): Path[] {
  const states = statesOf(filter, FINISHED_STATES);
  return (states.length === FINISHED_STATES.length ? [undefined] : states).map((state) =>
    finishedPath(sql, filter, state),
  );
}
