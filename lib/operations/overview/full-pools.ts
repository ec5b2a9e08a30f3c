import type { Settings } from "../../config/settings";
import { summarise, type BacklogPart } from "../../jobs/backlog";
import type { FullPool } from "../../model/api/overview";
import type { WorkerJob } from "../../model/node-status";
import { poolOnNode } from "../../model/pools";
import { canRun, type NodeRow } from "../nodes/read-nodes";

/** A healthy pool is often full for a moment. */
const NOTICEABLE_WAIT_MS = 2000;

function holdersOf(jobs: WorkerJob[]): FullPool["holders"] {
  const holders = new Map<string, FullPool["holders"][number]>();
  for (const { id, name, task, rule } of jobs.toSorted((a, b) => a.startedAt.localeCompare(b.startedAt))) {
    const key = JSON.stringify([task, rule]);
    const holder = holders.get(key) ?? { name: rule ? name : task, task, rule, workers: 0, jobId: id };
    holders.set(key, { ...holder, workers: holder.workers + 1 });
  }
  return [...holders.values()].sort((a, b) => b.workers - a.workers);
}

export function findFullPools(
  allNodes: readonly NodeRow[],
  backlog: readonly BacklogPart[],
  { pools, queues, tasks }: Settings,
): FullPool[] {
  const nodes = allNodes.filter((node) => node.state === "running");
  const unpaused = backlog.filter((part) => !queues.get(part.queue)?.paused && !tasks.get(part.task)?.paused);

  return [...pools].flatMap(([pool, { jobsPerWorker }]) => {
    const forPool = (part: BacklogPart): boolean =>
      nodes.some((node) => canRun(node, part) && poolOnNode(part, node) === pool);
    const { waiting, oldestAgeMs } = summarise(unpaused.filter(forPool));
    const workers = nodes.flatMap((node) => node.status.workers).filter((w) => w.pool === pool && !w.burst);
    if (oldestAgeMs < NOTICEABLE_WAIT_MS || workers.some((worker) => worker.running < jobsPerWorker))
      return [];
    const holders = holdersOf(workers.flatMap((worker) => worker.job ?? []));
    return [{ pool, workers: workers.length, waiting, oldestAgeMs, holders }];
  });
}
