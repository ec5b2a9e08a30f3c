import type postgres from "postgres";
import { byIndex } from "../../../../db/by-index";
import type { Queryable } from "../../../../db/connection";
import { limitsJson, type Limit } from "../limits/limits";
import { foregroundTasks, ownerOf } from "../owners";
import { liveWhere } from "../reads/own-rows";
import { readTakenJobs, type ClaimedJob, type TakenRow } from "./claimed-job";
import { laneId, type LaneName, type LanePosition } from "./lanes";
import { unbatchJobs } from "./unbatch";

export interface Claimant {
  nodeId: string;
  /** Unique to this claim. An outcome is stored only under the claim that produced it. */
  claim: string;
  /** A database that is held for it gives foreground jobs only. */
  environment?: string;
}

/** A point on the walk round a lane's keys. See db/functions/keyed_jobs.sql. */
export interface KeyPosition {
  priority: number;
  key: string;
  wrapped: boolean;
}

export interface LaneClaim extends LaneName {
  /** The most to take. */
  count: number;
  /** Jobs less urgent than this are left, since another lane has better ones. */
  worstPriority: number;
  /** Jobs ahead of this are left for a later claim. */
  head: LanePosition;
  /** Whether its jobs are likely to end so simply that a run can record them. If not, a batch would be wasted. */
  batched: boolean;
  /** Its limits, as indexes into those of the claim. */
  limits: number[];
  /**
   * For a task with concurrency keys. They take turns, from the one past `after`. `look` is how many more jobs to count
   * that could start. `resume` is the `stop` of a walk that has yet to give a job. With `rate` there is no walk.
   */
  keys?: { limit: number | null; after: string; look: number; resume?: KeyPosition; rate?: NamedKeys };
}

/** Under a rate limit for each key: the keys to look at, in the order of their turns, and at which priority. */
export interface NamedKeys {
  max: number;
  per: number;
  priority: number;
  names: string[];
}

/** How a key stood before the claim. */
export interface NamedKey {
  key: string;
  /** Whether it has a ready job at the priority. */
  waits: boolean;
  /** Its room under the rate limit, and under the task's `concurrency` if there is one. */
  starts: number;
  places: number | null;
  /** When its oldest known start leaves the window, and whether it has any whose time is not yet known. */
  freesInMs: number | null;
  unsettled: boolean;
}

/** What a claim has found of the keys that it was told of. */
export interface RatedNews extends LaneName {
  priority: number;
  named: NamedKey[];
  /** Of the jobs that it took, by id. */
  keyOf: Record<string, string>;
}

/** What a claim has found of a lane's keys. */
export interface KeyNews extends LaneName {
  /** How many more jobs could start, or with `more` at least how many, and their priority. */
  open: number;
  more: boolean;
  priority: number | null;
  /** The key that had the last turn, if it took any job. */
  after: string | null;
  /** Null if it has been round every key of every priority. */
  stop: KeyPosition | null;
}

export interface ClaimReport {
  /** By limit: its room before the claim, unless its lock was busy, and what the claim has taken of that. */
  room: number[] | null;
  spent: number[];
  /** For a rate limit: when its oldest start leaves the window, if that is known yet. */
  freesInMs: (number | null)[] | null;
  keyed: KeyNews[];
  rated: RatedNews[];
  /** Its payloads have reached the most that a claim holds, so some lanes may have been passed over. */
  full: boolean;
}

/** The statement that claims jobs from any number of lanes, within their limits. It has to run by `allByIndex`. */
export function claimStatement(
  sql: Queryable,
  { nodeId, claim, environment }: Claimant,
  lanes: readonly LaneClaim[],
  limits: readonly Limit[],
): postgres.PendingRawQuery<postgres.Row[]> {
  const rows = lanes.map(({ queue, task, count, worstPriority, head, batched, limits, keys }) => ({
    queue,
    task,
    count,
    worstPriority,
    priority: head.priority,
    runAt: head.runAt,
    id: head.id,
    batched: batched && !ownerOf({ task }),
    // SQL counts from 1.
    limits: limits.map((index) => index + 1),
    keys,
    look: keys?.look,
  }));
  return sql`
    with picked as materialized (
      select * from signalbox.pick_jobs(${nodeId}::bigint, ${claim}::bigint, ${environment ?? null}::text,
        ${JSON.stringify(rows)}::text::jsonb, ${limitsJson(limits)}::text::jsonb, ${foregroundTasks()}::text[]))
    select report, null, null, null from picked where report is not null
    union all
    select taken.* from picked, signalbox.take_jobs(${nodeId}::bigint, ${claim}::bigint, plain, others) as taken
    where plain is not null or others is not null`.raw();
}

/** The same for the first job of a lane that has no limits and no keys. It takes half as long, and makes no report. */
export function claimOneStatement(
  sql: Queryable,
  { nodeId, claim, environment }: Claimant,
  { queue, task, head }: LaneName & { head: LanePosition },
): postgres.PendingRawQuery<postgres.Row[]> {
  return sql`
    select * from signalbox.take_jobs(${nodeId}::bigint, ${claim}::bigint, null, array(
      select ctid from signalbox.live_job
      where state = 'ready' and queue = ${queue} and task = ${task}
        and (priority, run_at) >= (${head.priority}::integer, ${head.runAt}::text::timestamptz)
        and (select signalbox.lease_end(${nodeId}::bigint) > now() and not signalbox.is_held(${environment ?? null}::text))
      order by priority, run_at, id limit 1 for update skip locked))`.raw();
}

function inOrder(a: ClaimedJob, b: ClaimedJob): number {
  return a.priority - b.priority || a.runAt - b.runAt || Number(a.id) - Number(b.id);
}

export interface Claimed {
  /** By `laneId`, in the order in which they should run. */
  jobs: Map<string, ClaimedJob[]>;
  /** None if the node has lost its lease. */
  report?: ClaimReport;
}

export function readClaim(rows: readonly Buffer[][], claim: string): Claimed {
  const claimed: Claimed = { jobs: new Map() };
  for (const row of rows) {
    const jobs = row[1] ? readTakenJobs(row as TakenRow, claim) : [];
    const id = jobs[0] && laneId(jobs[0]);
    if (id) claimed.jobs.set(id, claimed.jobs.get(id)?.concat(jobs) ?? jobs);
    else claimed.report = JSON.parse(String(row[0])) as ClaimReport;
  }
  for (const jobs of claimed.jobs.values()) jobs.sort(inOrder);
  return claimed;
}

/** The jobs that the database says a node holds, but for those of the `open` claims, which are the text of a multirange. */
export async function readUnknownClaims(
  sql: Queryable,
  nodeId: string,
  open: string,
): Promise<{ id: string; claim: string }[]> {
  const unknown = { nodeId, where: sql`not j.claim <@ ${open}::text::int8multirange` };
  await unbatchJobs(sql, unknown);
  return byIndex(
    sql,
    sql<
      { id: string; claim: string }[]
    >`select id, claim from signalbox.live_job j where ${liveWhere(sql, unknown)}`,
  );
}
