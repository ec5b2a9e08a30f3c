import { byIndex } from "../../../../db/by-index";
import { placesOf } from "../../../model/pool-use";
import { poolOnNode } from "../../../model/pools";
import type { Look } from "../detector";
import type { Subject } from "../model/api";
import { liveNodes } from "./nodes";

const MOST_JOBS = 5000;

interface Row {
  id: string;
  task: string;
  queue: string;
  rule: string | null;
  nodeId: string;
  worker: string;
  backend: string;
  workItem: boolean;
  startedAt: Date;
  /** Read whole, since PostgreSQL's JSON operators refuse some of what a message may hold. */
  progress: { at: string } | null;
}

export interface RunningJob extends Omit<Row, "progress"> {
  node: string;
  pool: string;
  /** Its worker is one of the pool's own: no burst worker, and not one that is leaving after a shrink. */
  inPlace: boolean;
  leaving: boolean;
  /** Who answers for it: its rule, or else its task. */
  culprit: Subject;
  /** The same for all jobs of its culprit. Every kind that blames them uses it, so their finding keeps its identity. */
  cause: string;
  ranMs: number;
  /** Since it started or last reported progress. */
  quietMs: number;
}

/** The jobs that have run for 250 ms or more on live nodes, the longest first. */
export async function runningJobs(look: Look): Promise<RunningJob[]> {
  const nodes = await look.once(liveNodes);
  const statement = look.sql<Row[]>`
    select id, task, queue, rule, node_id as "nodeId", worker, backend, item_of is not null as "workItem",
      started_at as "startedAt", progress
    from signalbox.job where node_id is not null and state = 'running' and started_at is not null
    order by started_at, id limit ${MOST_JOBS}::int`;
  const rows = await byIndex(look.sql, statement);
  const places = new Set(
    nodes.flatMap(({ status }) => status.pools.flatMap(({ name }) => placesOf(status, name).own)),
  );
  return rows.flatMap(({ progress, ...job }) => {
    const node = nodes.find(({ id }) => id === job.nodeId);
    if (!node) return [];
    const culprit: Subject = job.rule ? { type: "rule", name: job.rule } : { type: "task", name: job.task };
    const ranMs = look.now - job.startedAt.getTime();
    const worker = node.status.workers.find(({ name }) => name === job.worker);
    const inPlace = !worker || places.has(worker);
    return {
      ...job,
      node: node.name,
      pool: worker?.pool ?? poolOnNode(job, node) ?? "",
      inPlace,
      leaving: !inPlace && !worker?.burst,
      culprit,
      cause: `held:${culprit.type}:${culprit.name}`,
      ranMs,
      quietMs: progress ? Math.min(ranMs, look.now - Date.parse(progress.at)) : ranMs,
    };
  });
}

export type Some<Item> = [Item, ...Item[]];

/** The largest group first. Each keeps the order of `items`. */
export function groupBy<Item>(items: readonly Item[], keyOf: (item: Item) => string): Some<Item>[] {
  const groups = new Map<string, Some<Item>>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return [...groups.values()].sort((a, b) => b.length - a.length);
}

/** How many jobs a pool can run at once on all live nodes, without burst workers. */
export async function poolSize(look: Look, pool: string): Promise<number> {
  return (await look.once(liveNodes))
    .flatMap(({ status }) => status.pools)
    .reduce(
      (sum, { name, workers, jobsPerWorker }) => sum + (name === pool ? workers * jobsPerWorker : 0),
      0,
    );
}
