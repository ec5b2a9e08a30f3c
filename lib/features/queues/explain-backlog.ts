import type { Queryable } from "../../../db/connection";
import type { Settings } from "../../config/settings";
import {
  explainWait,
  perKeyRate,
  readHeads,
  readWaitContext,
  selectJobs,
  type BacklogPart,
  type Head,
  type WaitContext,
} from "../../engine/store";
import type { WaitingFor } from "../../model/jobs/job";
import { sumOf } from "../../model/lists";
import { poolOnNode } from "../../model/nodes/pools";
import { counted } from "../../model/text/words";
import type { BacklogReason, QueueWait } from "./model/queues";
import { countIdle, strandsJobs } from "./model/stranded";

const MAX_REASONS = 10;
const OTHER_KEYS = ". The count may include other keys";

interface Stranded {
  jobs: number;
  workers: number;
}

/** By queue. A node's status may be a moment old, so only jobs that are still prefetched are believed. */
async function readStranded(sql: Queryable, { nodes, now }: WaitContext): Promise<Map<string, Stranded>> {
  const workers = nodes
    .filter((node) => node.state !== "lost")
    .flatMap((node) => node.status.workers)
    .filter((worker) => strandsJobs(worker, now.getTime()));
  if (workers.length === 0) return new Map();
  const rows = await sql<(Stranded & { queue: string })[]>`
    select j.queue, sum(behind.count)::integer as jobs, count(*)::integer as workers
    from unnest(
      ${workers.map((worker) => worker.prefetchedJobs[0]?.id ?? "0")}::bigint[],
      ${workers.map((worker) => worker.prefetched)}::integer[]) as behind (id, count),
      lateral (${selectJobs(sql, { state: "prefetched", id: sql`behind.id` })}) j
    group by j.queue`;
  return new Map(rows.map((row) => [row.queue, row]));
}

/** One job's sentence names the job ahead of it. This one speaks for them all. */
function describePrefetched(queue: string, { settings }: WaitContext, stranded?: Stranded): WaitingFor {
  const setting = `queue ${queue} has prefetch ${settings.queues.get(queue)?.prefetch}`;
  const message = stranded
    ? `Stranded behind ${counted(stranded.workers, "busy worker")}: ${setting}`
    : `Handed to workers, and about to start: ${setting}`;
  return { reason: "prefetched", message, cause: { kind: "queue", name: queue } };
}

function workersFor(job: Head["job"], { nodes }: WaitContext): Pick<BacklogReason, "pool" | "idleWorkers"> {
  const pools = nodes
    .filter(({ state, declares }) => state === "running" && declares.tasks.includes(job.task))
    .flatMap((node) => {
      const name = poolOnNode(job, node);
      return name ? { name, idle: countIdle(node.status, name) } : [];
    });
  return { pool: pools[0]?.name ?? null, idleWorkers: sumOf(pools, ({ idle }) => idle) };
}

function namesKey({ reason, cause }: WaitingFor, { settings }: WaitContext): boolean {
  if (reason !== "rate-limit") return reason === "key-limit";
  return cause?.kind === "task" && perKeyRate(settings, cause.name) !== undefined;
}

function reasonsOf(heads: readonly Head[], context: WaitContext, stranded?: Stranded): BacklogReason[] {
  const reasons = new Map<string, BacklogReason>();
  // The largest first, since a reason keeps the sentence of its first head.
  for (const { job, count, scaled, capped, oldestAgeMs } of heads.toSorted((a, b) => b.count - a.count)) {
    const own = explainWait(job, context);
    if (!own || count === 0) continue;
    const wait = own.reason === "prefetched" ? describePrefetched(job.queue, context, stranded) : own;
    // Each key that keeps its order names another job, and all are held by their task's limit.
    const cause = wait.reason === "key-limit" ? { kind: "task" as const, name: job.task } : wait.cause;
    const workers = workersFor(job, context);
    const id = JSON.stringify([wait.reason, cause, workers.pool]);
    const sum = reasons.get(id) ?? { ...wait, ...workers, cause, count: 0, capped: false, oldestAgeMs: 0 };
    const addsKeys =
      (scaled || reasons.has(id)) && namesKey(wait, context) && !sum.message.endsWith(OTHER_KEYS);
    reasons.set(id, {
      ...sum,
      message: addsKeys ? sum.message + OTHER_KEYS : sum.message,
      count: sum.count + count,
      capped: sum.capped || capped,
      oldestAgeMs: Math.max(sum.oldestAgeMs, Math.round(oldestAgeMs)),
    });
  }
  return [...reasons.values()].sort((a, b) => b.count - a.count).slice(0, MAX_REASONS);
}

/** In the pools that its waiting jobs would run in, or with none waiting in the queue's own. */
function idleWorkersFor(queue: string, heads: readonly Head[], { nodes }: WaitContext): number {
  const lanes = heads.length > 0 ? heads.map((head) => head.job) : [{ queue, task: "" }];
  const taking = nodes.filter(({ state }) => state === "running");
  return sumOf(taking, (node) => {
    const pools = new Set(lanes.flatMap((lane) => poolOnNode(lane, node) ?? []));
    return sumOf([...pools], (pool) => countIdle(node.status, pool));
  });
}

export interface ExplainedBacklog {
  context: WaitContext;
  of(queue: string): QueueWait;
}

/** Why each queue's due jobs wait, by the rules that explain one job. It reads a few jobs of each lane. */
export async function explainBacklog(
  sql: Queryable,
  backlog: readonly BacklogPart[],
  { tasks }: Settings,
): Promise<ExplainedBacklog> {
  const heads = await readHeads(sql, backlog, (task) => tasks.get(task)?.concurrencyKey !== undefined);
  const jobs = heads.map((head) => head.job);
  const context = await readWaitContext(sql, jobs);
  const stranded = await readStranded(sql, context);
  function of(queue: string): QueueWait {
    const own = heads.filter((head) => head.job.queue === queue);
    return {
      waitingFor: reasonsOf(own, context, stranded.get(queue)),
      stranded: stranded.get(queue)?.jobs ?? 0,
      idleWorkers: idleWorkersFor(queue, own, context),
    };
  }
  return { context, of };
}
