import type { Fragment } from "postgres";
import type { Queryable } from "../../../../../db/connection";
import { unionAll } from "../../../../../db/fragments";
import { isBuiltInTask } from "../../../../model/jobs/built-in";
import { ASYNC } from "../../../../model/nodes/pools";
import { FINISHED_STATES, LIVE_STATES, type JobState } from "../../../../model/states";
import { selectInClaims } from "../batched";
import { statesOf, type JobFilter } from "../job-filter";
import type { JobQuery } from "../select-jobs";
import { liveTest, splitForHistory, type ListFilter } from "./list-filter";

/**
 * - `newest`: by id, live and finished alike.
 * - `due`: live jobs, the earliest due first.
 * - `longest`: for running jobs, which are few enough to sort.
 * - `finished`: finished jobs, the latest first.
 */
export type ListOrder = "newest" | "due" | "longest" | "finished";

/** A way through an index to some of the jobs that a filter may match. */
export interface Path {
  jobs: JobQuery;
  /** What the index does not answer, as a condition on the job `j`. */
  test: Fragment | undefined;
  /** Repeats a query on its jobs for each of the path's lanes, if it has any. */
  each(query: Fragment): Fragment;
}

interface LaneAtPriority {
  queue: string;
  task: string;
  priority: number;
}

const FEW = 2000;
const MAX_LANES = 500;

const once = (query: Fragment): Fragment => query;

function livePath(sql: Queryable, filter: ListFilter, state?: JobState, lead: JobFilter = {}): Path {
  const test = liveTest(sql, filter);
  return {
    jobs: { ...lead, id: filter.ids, idRanges: filter.idRanges, state: state ?? "live" },
    // `is true` keeps the planner from leaving the path for another index, whose jobs it would have to sort.
    test: test && sql`(${test}) is true`,
    each: once,
  };
}

export function finishedPath(sql: Queryable, filter: ListFilter, state?: JobState): Path {
  const { indexed, test } = splitForHistory(sql, filter);
  return { jobs: { ...indexed, state: state ?? "finished" }, test, each: once };
}

/** No index holds all ready jobs by due time, since each would slow every claim. Each lane's part of one does. */
async function readyPaths(sql: Queryable, filter: ListFilter): Promise<Path[]> {
  const all = await sql<LaneAtPriority[]>`
    with recursive lane as (
      (select queue, task, priority from signalbox.live_job where state = 'ready' order by 1, 2, 3 limit 1)
      union all
      select following.* from lane, lateral (
        select queue, task, priority from signalbox.live_job
        where state = 'ready' and (queue, task, priority) > (lane.queue, lane.task, lane.priority)
        order by 1, 2, 3 limit 1) following)
    select * from lane limit ${MAX_LANES}::int`;
  if (all.length === MAX_LANES) return [livePath(sql, filter, "ready")];

  const along = (lanes: LaneAtPriority[], rest: ListFilter): Path[] => {
    const path = livePath(sql, rest, "ready", {
      queue: sql`lane.q`,
      task: sql`lane.t`,
      where: sql`j.priority = lane.p`,
    });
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
    (lane) => !own.includes(lane) && (lane.queue === ASYNC || isBuiltInTask(lane.task)),
  );
  return [...along(own, rest), ...along(steps, { ...rest, task })];
}

/** The paths that between them hold the unfinished jobs of a state, each in order of due time. */
export async function pathsOfState(sql: Queryable, filter: ListFilter, state: JobState): Promise<Path[]> {
  if (filter.ids || filter.idRanges) return [livePath(sql, filter, state)];
  if (state === "ready") return readyPaths(sql, filter);
  if (state !== "scheduled") return [livePath(sql, filter, state)];
  return [true, false].map((held) => livePath(sql, filter, state, { held }));
}

/** The index of a rule's or a parent's jobs is in no useful order, but where they are few it can name them all. */
export async function narrowLive(sql: Queryable, filter: ListFilter): Promise<ListFilter> {
  const { rule, parent, ids, idRanges } = filter;
  if (ids || idRanges || !(rule || parent)) return filter;
  const own = sql`
    select id from signalbox.live_job
    where ${parent ? sql`parent_id = ${parent}::int8 order by parent_id` : sql`rule = ${rule ?? ""} order by rule, held`}
    limit ${FEW + 1}::int`;
  const batched = parent ? [] : [sql`select id from (${selectInClaims(sql, { rule })}) j`];
  const rows = await sql<{ id: string }[]>`${unionAll(sql, [own, ...batched])}`;
  return rows.length > FEW ? filter : { ...filter, ids: rows.map((row) => row.id) };
}

/** One path for all states, if all are wanted, or else one for each. */
function eachOrAll(filter: ListFilter, all: readonly JobState[]): (JobState | undefined)[] {
  const states = statesOf(filter, all);
  return states.length === all.length ? [undefined] : states;
}

/** The paths that between them hold a list's jobs, each in the list's order. */
export async function pathsFor(sql: Queryable, filter: ListFilter, order: ListOrder): Promise<Path[]> {
  const finished = eachOrAll(filter, FINISHED_STATES).map((state) => finishedPath(sql, filter, state));
  if (order === "finished") return finished;
  const states = statesOf(filter, LIVE_STATES);
  const live = states.length > 0 ? await narrowLive(sql, filter) : filter;
  if (order === "newest")
    return [...eachOrAll(filter, LIVE_STATES).map((state) => livePath(sql, live, state)), ...finished];
  return (await Promise.all(states.map((state) => pathsOfState(sql, live, state)))).flat();
}
