import type postgres from "postgres";
import type { Queryable } from "../../../db/connection";
import type { JobFilter, JobOrder } from "../../model/api/jobs";
import { SEND_TASK } from "../../model/config";
import { FINISHED_STATES, LIVE_STATES, type JobState } from "../../model/states";
import { unionAll } from "../fragments";
import { rowColumns, type JobRow } from "./job-row";
import { finishedSource, liveSource, scanCondition, statesOf } from "./job-sources";

type Fragment = postgres.Fragment;

/** `longest` is for running jobs, which are few enough to sort. */
export type ScanOrder = JobOrder | "longest";

/** A place in an order: a job's time, to the microsecond, and its id. */
export type Position = [time: string, id: string];

export interface Scan {
  filter: JobFilter;
  order: ScanOrder;
  after: Position | null;
  /** How many rows to read at most, and how many matches to stop at. */
  window: number;
  wanted: number;
}

export interface Scanned {
  found: { row: JobRow; position: Position }[];
  /** Where the window ended, if that is what ended the scan. */
  stoppedAt: Position | null;
}

const TIME_COLUMN = { newest: "created_at", due: "run_at", longest: "started_at", finished: "finished_at" };
const MAX_LANES = 500;

function sortKey(sql: Queryable, order: ScanOrder): Fragment {
  if (order === "newest") return sql`id desc`;
  return order === "finished" ? sql`finished_at desc, id desc` : sql`${sql(TIME_COLUMN[order])}, id`;
}

function beyond(sql: Queryable, { order, after }: Scan): Fragment {
  if (!after) return sql`true`;
  if (order === "newest") return sql`id < ${after[1]}::int8`;
  const [column, time] = [sql(TIME_COLUMN[order]), sql`${after[0]}::text::timestamptz`];
  // The comparison of the time alone is the one that prunes partitions.
  return order === "finished"
    ? sql`${column} <= ${time} and (${column}, id) < (${time}, ${after[1]}::int8)`
    : sql`${column} >= ${time} and (${column}, id) > (${time}, ${after[1]}::int8)`;
}

/** No index holds all ready jobs by due time, since each would slow every claim. Each lane's part of one does. */
async function readyByLane(sql: Queryable, scan: Scan): Promise<{ source: Fragment } | undefined> {
  const lanes = await sql<{ queue: string; task: string; priority: number }[]>`
    with recursive lane as (
      (select queue, task, priority from signalbox.job where state = 'ready' order by 1, 2, 3 limit 1)
      union all
      select following.* from lane, lateral (
        select queue, task, priority from signalbox.job
        where state = 'ready' and (queue, task, priority) > (lane.queue, lane.task, lane.priority)
        order by 1, 2, 3 limit 1) following)
    select * from lane limit ${MAX_LANES}::int`;
  if (lanes.length === MAX_LANES) return undefined;

  const { task } = scan.filter;
  const wanted = lanes.filter((lane) => !task || lane.task === task || lane.task === SEND_TASK);
  const inLane = sql`queue = lane.q and task = lane.t and priority = lane.p and ${beyond(sql, scan)}`;
  return {
    source: sql`
      select j.* from unnest(${wanted.map((lane) => lane.queue)}::text[], ${wanted.map((lane) => lane.task)}::text[],
        ${wanted.map((lane) => lane.priority)}::int[]) as lane (q, t, p),
      lateral (${liveSource(sql, scan.filter, "ready", inLane)} order by run_at, id limit ${scan.window}::int) j`,
  };
}

async function sourcesOf(sql: Queryable, scan: Scan): Promise<Fragment[]> {
  const { filter, order } = scan;
  const live = order === "finished" ? [] : statesOf(filter, LIVE_STATES);
  const finished = order === "newest" || order === "finished" ? statesOf(filter, FINISHED_STATES) : [];
  const after = (): Fragment => beyond(sql, scan);
  const lanes = order === "due" && live.includes("ready") ? await readyByLane(sql, scan) : undefined;

  const liveIn = (state: JobState): Fragment[] => {
    if (state === "ready" && lanes) return [lanes.source];
    if (state !== "scheduled") return [liveSource(sql, filter, state, after())];
    // Held jobs are not in the index of due times.
    return [sql`held and rule is not null`, sql`not held`].map((held) =>
      liveSource(sql, filter, state, sql`${held} and ${after()}`),
    );
  };
  return [
    ...(order === "newest" && live.length === LIVE_STATES.length
      ? [liveSource(sql, filter, undefined, after())]
      : live.flatMap(liveIn)),
    ...(finished.length === FINISHED_STATES.length ? [undefined] : finished).map((state) =>
      finishedSource(sql, filter, state, after()),
    ),
  ];
}

/** Reads one window of jobs in order. One statement, so that a job on its way to history is seen once. */
export async function scanJobs(sql: Queryable, scan: Scan): Promise<Scanned> {
  const { filter, order, window, wanted } = scan;
  const sources = await sourcesOf(sql, scan);
  if (sources.length === 0) return { found: [], stoppedAt: null };

  const key = (): Fragment => sortKey(sql, order);
  const matches = (): Fragment => scanCondition(sql, filter) ?? sql`true`;
  const merged = unionAll(
    sql,
    sources.map((source) => sql`${source} order by ${key()} limit ${window}::int`),
  );
  const rows = await sql<(JobRow & { time: string; matches: boolean | null; last: boolean })[]>`
    select ${rowColumns(sql)}, ${matches()} as matches, number = ${window}::int as last,
      to_char(${sql(TIME_COLUMN[order])} at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"') as time
    from (
      select * from (
        select *, row_number() over (order by ${key()} rows unbounded preceding) as number
        from (${merged}) merged order by ${key()} limit ${window}::int) scanned
      where ${matches()} or number = ${window}::int
      order by ${key()} limit ${wanted}::int) j
    order by number`;

  const scanned: Scanned = { found: [], stoppedAt: null };
  for (const { time, matches, last, ...row } of rows) {
    if (matches) scanned.found.push({ row, position: [time, row.id] });
    if (last) scanned.stoppedAt = [time, row.id];
  }
  return scanned;
}
