// How tests outside the store find, count and alter jobs. The store's own reads are bounded and paged, and these are not.
import type postgres from "postgres";
import type { Queryable } from "../../db/connection";
import type { JobError } from "../model/jobs/evidence";
import { FINISHED_STATES, isFinished, LIVE_STATES, type JobState } from "../model/states";
import { until } from "./until";

/** Every job, live or finished, unless it says otherwise. */
export interface Jobs {
  state?: JobState | readonly JobState[] | "live" | "finished";
  id?: string | readonly string[];
  task?: string | readonly string[];
  queue?: string;
  rule?: string | readonly string[];
  name?: string;
  key?: string;
  parentId?: string;
  deliveryId?: string;
  rerunOf?: string;
  /** The name of the node that holds it, or that ended it. */
  node?: string;
  /** Attempts that have ended and count. */
  attempts?: number;
}

export interface FoundJob {
  id: string;
  state: JobState;
  /** Of a live job, the task that runs next. */
  task: string;
  queue: string;
  name: string | null;
  key: string | null;
  rule: string | null;
  parentId: string | null;
  deliveryId: string | null;
  rerunOf: string | null;
  priority: number;
  attempts: number;
  payload: unknown;
  node: string | null;
  worker: string | null;
  createdAt: Date;
  runAt: Date;
  startedAt: Date | null;
  /** These three are null while it is live. */
  finishedAt: Date | null;
  result: unknown;
  error: JobError | null;
  /** These four are null once it has finished. */
  held: boolean | null;
  failures: number | null;
  stop: "kill" | "cancel" | null;
  concurrencyKey: string | null;
}

function statesOf({ state }: Jobs): JobState[] {
  if (state === "live") return [...LIVE_STATES];
  if (state === "finished") return [...FINISHED_STATES];
  return [state ?? [...LIVE_STATES, ...FINISHED_STATES]].flat();
}

function matches(sql: Queryable, jobs: Jobs, live: boolean): postgres.Fragment {
  const { id, task, queue, rule, name, key, parentId, deliveryId, rerunOf, node, attempts } = jobs;
  const states = statesOf(jobs).filter((state) => isFinished(state) !== live);
  if (states.length === 0) return sql`false`;
  const columns = { id, task, queue, rule, name, key, attempts, state: jobs.state && states };
  const links = { parent_id: parentId, delivery_id: deliveryId, rerun_of: rerunOf };
  const onNode = (wanted: string): postgres.Fragment =>
    live ? sql`node_id in (select id from signalbox.node where name = ${wanted})` : sql`node = ${wanted}`;
  return Object.entries({ ...columns, ...links }).reduce(
    (all, [column, value]) =>
      value === undefined ? all : sql`${all} and ${sql(column)} = any(${[value].flat()})`,
    node === undefined ? sql`true` : onNode(node),
  );
}

/** In order of id. Live and finished jobs are read at one instant, so a job that is ending is found once. */
export async function findJobs(sql: Queryable, jobs: Jobs = {}): Promise<FoundJob[]> {
  const shared = sql`id, state, task, queue, name, key, rule, parent_id as "parentId", delivery_id as "deliveryId",
    rerun_of as "rerunOf", priority, attempts, payload, worker, created_at as "createdAt", run_at as "runAt",
    started_at as "startedAt"`;
  const rows = await sql<FoundJob[]>`
    select ${shared}, node, finished_at as "finishedAt", result, error,
      null as held, null as failures, null as stop, null as "concurrencyKey"
    from signalbox.job_history where ${matches(sql, jobs, false)}
    union all
    select ${shared}, (select name from signalbox.node n where n.id = node_id), null, null, null,
      held, failures, stop, concurrency_key
    from signalbox.job where ${matches(sql, jobs, true)}
    order by id`;
  return [...rows];
}

/** A state that has no job is left out. */
export async function countStates(
  sql: Queryable,
  jobs: Jobs = {},
): Promise<Partial<Record<JobState, number>>> {
  const rows = await sql<{ state: JobState; count: number }[]>`
    select state, count(*)::int from signalbox.job where ${matches(sql, jobs, true)} group by 1
    union all
    select state, count(*)::int from signalbox.job_history where ${matches(sql, jobs, false)} group by 1`;
  return Object.fromEntries(rows.map(({ state, count }) => [state, count]));
}

export async function countJobs(sql: Queryable, jobs: Jobs = {}): Promise<number> {
  return Object.values(await countStates(sql, jobs)).reduce((sum, count) => sum + count, 0);
}

/** Cheap beside a backlog that is draining, since it looks at the newest job first. */
export async function hasLiveJobs(sql: Queryable, jobs: Omit<Jobs, "state"> = {}): Promise<boolean> {
  const found =
    await sql`select from signalbox.job where ${matches(sql, jobs, true)} order by id desc limit 1`;
  return found.length > 0;
}

export async function untilNoJobIsLive(sql: Queryable, jobs: Omit<Jobs, "state"> = {}): Promise<void> {
  await until("no job is left", async () => !(await hasLiveJobs(sql, jobs)));
}

/** Waits until there are just this many, and returns them. */
export function untilJobs(sql: Queryable, count: number, jobs: Jobs): Promise<FoundJob[]> {
  return until(`${count} jobs match ${JSON.stringify(jobs)}`, async () => {
    const found = await countJobs(sql, jobs);
    if (found !== count) throw new Error(`${found} do`);
    const rows = await findJobs(sql, jobs);
    return rows.length === count && rows;
  });
}

/** Without a trace, and without ending them: no hook runs, and no node is told. */
export async function removeJobs(sql: Queryable, jobs: Jobs = {}): Promise<void> {
  await sql`delete from signalbox.job where ${matches(sql, jobs, true)}`;
  await sql`delete from signalbox.job_history where ${matches(sql, jobs, false)}`;
}

/** Moves one of the times of live jobs into the past, by a PostgreSQL interval. */
export async function ageJobs(
  sql: Queryable,
  jobs: Jobs,
  time: "runAt" | "startedAt",
  by: string,
): Promise<void> {
  const column = sql(time === "runAt" ? "run_at" : "started_at");
  await sql`update signalbox.job set ${column} = ${column} - ${by}::text::interval where ${matches(sql, jobs, true)}`;
}

/** Ends the wait of jobs that are scheduled, or backing off. They are ready at once, and a node finds them at its next poll. */
export async function makeDue(sql: Queryable, jobs: Jobs): Promise<void> {
  await sql`
    update signalbox.job set run_at = now(), state = 'ready'
    where state = 'scheduled' and ${matches(sql, jobs, true)}`;
}

export interface Backlog {
  task: string;
  queue?: string;
  payload?: unknown;
  concurrencyKey?: string;
  rule?: string;
}

/** Ready jobs that are all alike, faster than they could be enqueued. No node is told. */
export async function addBacklog(sql: Queryable, count: number, backlog: Backlog): Promise<void> {
  const { task, queue = "default", payload = {}, concurrencyKey = "", rule = null } = backlog;
  await sql`
    insert into signalbox.job (task, queue, state, payload, concurrency_key, rule)
    select ${task}, ${queue}, 'ready', ${JSON.stringify(payload)}::text::json, ${concurrencyKey}, ${rule}
    from generate_series(1, ${count}::int)`;
}

/** Gives the planner true statistics. */
export async function analyzeJobs(sql: Queryable): Promise<void> {
  await sql`analyze signalbox.job, signalbox.job_history`;
}
