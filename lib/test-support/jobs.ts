// How tests outside the store find, count and alter jobs. The store's own reads are bounded and paged, and these are not.
import { transaction, type Queryable } from "../../db/connection";
import { allOf } from "../../db/fragments";
import { countJobsBy, hasJobs, readJobs, type JobFields, type JobQuery } from "../engine/store";
import { unbatchJobs } from "../engine/store/claim/unbatch";
import { unpackRuns } from "../engine/store/history/unpack-runs";
import { type JobState } from "../model/states";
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

const FIELDS = [
  "id",
  "state",
  "task",
  "queue",
  "name",
  "key",
  "rule",
  "parentId",
  "deliveryId",
  "rerunOf",
  "rerunId",
  "priority",
  "attempts",
  "payload",
  "node",
  "worker",
  "backend",
  "createdAt",
  "runAt",
  "startedAt",
  "finishedAt",
  "result",
  "error",
  "held",
  "failures",
  "stop",
  "concurrencyKey",
] as const;
export type FoundJob = Pick<JobFields, (typeof FIELDS)[number]>;

function toQuery(
  sql: Queryable,
  { name, key, deliveryId, rerunOf, node, attempts, ...indexed }: Jobs,
): JobQuery {
  const others = Object.entries({ name, key, delivery_id: deliveryId, rerun_of: rerunOf, node, attempts });
  const tests = others.map(([column, value]) => value !== undefined && sql`j.${sql(column)} = ${value}`);
  return { ...indexed, state: indexed.state ?? "any", where: allOf(sql, tests) };
}

/** They are read first, since with stale statistics a join of the table to itself can take minutes. */
async function idsOf(sql: Queryable, jobs: Jobs): Promise<string[]> {
  return (await readJobs(sql, toQuery(sql, jobs), ["id"])).map(({ id }) => id);
}

/** In order of id. Live and finished jobs are read at one instant, so a job that is ending is found once. */
export async function findJobs(sql: Queryable, jobs: Jobs = {}): Promise<FoundJob[]> {
  return [...(await readJobs(sql, { ...toQuery(sql, jobs), order: "id" }, FIELDS))];
}

/** A state that has no job is left out. */
export async function countStates(
  sql: Queryable,
  jobs: Jobs = {},
): Promise<Partial<Record<JobState, number>>> {
  const rows = await countJobsBy(sql, toQuery(sql, jobs), ["state"]);
  return Object.fromEntries(rows.map(({ state, count }) => [state, count]));
}

export async function countJobs(sql: Queryable, jobs: Jobs = {}): Promise<number> {
  return Object.values(await countStates(sql, jobs)).reduce((sum, count) => sum + count, 0);
}

/** Cheap beside a backlog that is draining, since it looks at the newest job first. */
export async function hasLiveJobs(sql: Queryable, jobs: Omit<Jobs, "state"> = {}): Promise<boolean> {
  const query = { ...toQuery(sql, { ...jobs, state: "live" }), order: "id desc" } as const;
  return (await hasJobs(sql, { ...query, claimed: false })) || hasJobs(sql, query);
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
  const ids = await idsOf(sql, jobs);
  await unbatchJobs(sql, { id: ids });
  await transaction(sql, (tx) => unpackRuns(tx, ids));
  await sql`delete from signalbox.live_job where id = any(${ids}::bigint[])`;
  await sql`delete from signalbox.job_history where id = any(${ids}::bigint[])`;
}

/** Moves one of the times of live jobs into the past, by a PostgreSQL interval. */
export async function ageJobs(
  sql: Queryable,
  jobs: Jobs,
  time: "runAt" | "startedAt",
  by: string,
): Promise<void> {
  const column = sql(time === "runAt" ? "run_at" : "started_at");
  await sql`update signalbox.live_job set ${column} = ${column} - ${by}::text::interval where id = any(${await idsOf(sql, jobs)}::bigint[])`;
}

/** Ends the wait of jobs that are scheduled, or backing off. They are ready at once, and a node finds them at its next poll. */
export async function makeDue(sql: Queryable, jobs: Jobs): Promise<void> {
  await sql`
    update signalbox.live_job set run_at = now(), state = 'ready'
    where state = 'scheduled' and id = any(${await idsOf(sql, jobs)}::bigint[])`;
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
    insert into signalbox.live_job (task, queue, state, payload, concurrency_key, rule)
    select ${task}, ${queue}, 'ready', ${JSON.stringify(payload)}::text::json, ${concurrencyKey}, ${rule}
    from generate_series(1, ${count}::int)`;
}

/** Gives the planner true statistics. */
export async function analyzeJobs(sql: Queryable): Promise<void> {
  await sql`analyze signalbox.live_job, signalbox.job_history, signalbox.job_run`;
}
