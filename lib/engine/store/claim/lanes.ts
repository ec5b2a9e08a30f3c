import type postgres from "postgres";
import * as z from "zod";
import { byIndex } from "../../../../db/by-index";
import type { Queryable } from "../../../../db/connection";

// A lane is the ready jobs of one task in one queue. Until a vacuum it begins with an index entry for each job that it has
// given, and an old transaction can put that off for hours. So a reader remembers where each lane's head was, and starts
// there. What has come in ahead of a head, it finds by the transactions that have committed since it last looked.

export interface LaneName {
  queue: string;
  task: string;
}

/** Names hold no NUL, so this is unambiguous. */
export function laneId({ queue, task }: LaneName): string {
  return `${queue}\0${task}`;
}

/** A position in a lane's order. `runAt` is the database's own text, since a `Date` would drop its microseconds. */
export interface LanePosition {
  priority: number;
  runAt: string;
  id: string;
}

export const FRONT: LanePosition = { priority: -(2 ** 31), runAt: "-infinity", id: "0" };

export interface LaneHead extends LanePosition {
  /** `runAt` in microseconds since 1970. */
  dueUs: number;
}

export interface SeenLane extends LaneName {
  /** No ready job is ahead of it. */
  head: LaneHead;
  /** It has at least this many. */
  ready: number;
  /** Of arrivals whose keys were asked for: one to each job. They all have the head's priority. */
  keys?: string[] | null;
}

export interface Sighting<Lane = SeenLane> {
  lanes: Lane[];
  /** To pass to `arrivalsSince`. */
  snapshot: string;
}

/** Past this many arrivals, reading the heads of all lanes is quicker. */
const MOST_ARRIVALS = 20_000;

function headOf(sql: Queryable, priority: string, runAt: string, id: string): postgres.Fragment {
  return sql.unsafe(
    `json_build_object('priority', ${priority}, 'runAt', ${runAt}, 'id', ${id}::text, 'dueUs', signalbox.due_us(${runAt}))`,
  );
}

/** Every lane. It hops through the index from one head to the next, so a backlog costs the same however long it is. */
export async function scanLanes(sql: Queryable): Promise<Sighting<SeenLane & { keyed: boolean }>> {
  const first = (past: postgres.Fragment): postgres.Fragment => sql`
    select j.queue, j.task, j.priority, j.run_at, j.id, j.concurrency_key from signalbox.live_job j
    where j.state = 'ready' and ${past} order by j.queue, j.task, j.priority, j.run_at, j.id limit 1`;
  const [sighting] = await byIndex(
    sql,
    sql<[Sighting<SeenLane & { keyed: boolean }>]>`
    with recursive head as (
      (${first(sql`true`)})
      union all
      select next.* from head, lateral (${first(sql`(j.queue, j.task) > (head.queue, head.task)`)}) as next)
    select pg_current_snapshot()::text as snapshot, coalesce(json_agg(json_build_object('queue', queue, 'task', task, 'ready', 1,
      'keyed', concurrency_key <> '', 'head', ${headOf(sql, "priority", "run_at", "id")})), '[]') as lanes
    from head`,
  );
  return sighting;
}

/**
 * A statement for the jobs that have become ready since a snapshot, by lane and priority. `complete` is false if there
 * were too many to read, or if the snapshot is another server's. It gives the concurrency keys of the tasks `withKeys`.
 */
export function arrivalsSince(
  sql: Queryable,
  snapshot: string,
  withKeys: readonly string[] = [],
): postgres.PendingQuery<[Sighting & { complete: boolean }]> {
  // The order holds the planner to the index that has it.
  const readied = (from: string, upTo: string): postgres.Fragment => sql`
    select queue, task, priority, run_at, concurrency_key from signalbox.live_job
    where state = 'ready' and readied >= ${sql.unsafe(from)} and readied ${sql.unsafe(upTo)} order by readied`;
  const keys =
    withKeys.length > 0
      ? sql`array_agg(concurrency_key) filter (where task = any (${withKeys}::text[]) and concurrency_key <> '')`
      : sql`null::text[]`;
  return sql`
    with seen as materialized (select ${snapshot}::text::pg_snapshot as earlier, pg_current_snapshot() as now),
    arrived as (
      select queue, task, priority, min(run_at) as run_at, count(*) as jobs, ${keys} as keys from (
        (${readied("(select pg_snapshot_xmax(earlier) from seen)", "< (select pg_snapshot_xmax(now) from seen)")})
        union all
        select late.* from seen, pg_snapshot_xip(earlier) as open, lateral (${readied("open", "<= open")}) as late
        where pg_visible_in_snapshot(open, now)
        limit ${MOST_ARRIVALS}::integer) as jobs
      group by queue, task, priority)
    select (select now::text from seen) as snapshot,
      coalesce(sum(jobs), 0) < ${MOST_ARRIVALS}::integer
        and (select pg_snapshot_xmax(earlier) <= pg_snapshot_xmax(now) from seen) as complete,
      coalesce(json_agg(json_build_object('queue', queue, 'task', task, 'ready', jobs, 'keys', keys,
        'head', ${headOf(sql, "priority", "run_at", "0")})), '[]') as lanes
    from arrived`;
}

/** A statement for the present heads of these lanes, in order, with their jobs counted up to `countUpTo`. */
export function recount(
  sql: Queryable,
  lanes: readonly (LaneName & { head: LanePosition; countUpTo: number })[],
): postgres.PendingQuery<{ head: LaneHead | null; ready: number }[]> {
  const rows = lanes.map(({ queue, task, head, countUpTo }) => ({ ...head, queue, task, countUpTo }));
  const from = (start: string): postgres.Fragment => sql`
    from signalbox.live_job j where j.state = 'ready' and j.queue = lane.queue and j.task = lane.task
      and (j.priority, j.run_at, j.id) >= (${sql.unsafe(`${start}.priority, ${start}.run_at, ${start}.id`)})
    order by j.priority, j.run_at, j.id`;
  return sql`
    select case when head.id is not null then ${headOf(sql, "head.priority", "head.run_at", "head.id")} end as head,
      (select count(*)::integer from (select ${from("head")} limit lane.count_up_to) as counted) as ready
    from rows from (json_to_recordset(${JSON.stringify(rows)}::text::json)
        as (queue text, task text, priority integer, "runAt" timestamptz, id bigint, "countUpTo" integer))
      as lane (queue, task, priority, run_at, id, count_up_to)
    left join lateral (select j.priority, j.run_at, j.id ${from("lane")} limit 1) as head on true`;
}

/** The position just past a claimed job. Undefined for a time so far off that its microseconds are lost. */
export function positionPast({
  id,
  priority,
  runAt,
}: {
  id: string;
  priority: number;
  runAt: number;
}): LaneHead | undefined {
  const dueUs = Math.round(runAt * 1000);
  if (!(dueUs > 0 && dueUs < 4e15)) return undefined;
  const exactly = new Date(Math.floor(dueUs / 1000))
    .toISOString()
    .replace("Z", `${String(dueUs % 1000).padStart(3, "0")}Z`);
  return { priority, runAt: exactly, id: String(BigInt(id) + 1n), dueUs };
}

export function isAhead(a: LaneHead, b: LaneHead): boolean {
  return (a.priority - b.priority || a.dueUs - b.dueUs || Number(a.id) - Number(b.id)) < 0;
}

const announcement = z.tuple([z.string(), z.string(), z.int32(), z.iso.datetime({ offset: true })]);

/** The one job that a `jobs` notification tells of, if it names one, as if it were alone in its lane. */
export function announcedLane(detail: string | undefined): SeenLane | undefined {
  if (detail === undefined) return undefined;
  try {
    const [queue, task, priority, runAt] = announcement.parse(JSON.parse(detail));
    return { queue, task, ready: 1, head: { priority, runAt, id: "0", dueUs: Date.parse(runAt) * 1000 } };
  } catch {
    // Any session may notify, and say anything.
    return undefined;
  }
}
