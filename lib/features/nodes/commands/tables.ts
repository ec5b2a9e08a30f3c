import { since, table, type Row } from "../../../cli/toolkit/print";
import { sumOf } from "../../../model/lists";
import type { WorkerStatus } from "../../../model/nodes/node-status";
import { besidesPlaces, poolUses, type PoolUse } from "../../../model/nodes/pool-use";
import { formatBytes } from "../../../model/text/bytes";
import { shownState, type NodeView } from "../model/nodes";

function busyWorkers(node: NodeView): string {
  const uses = poolUses([node]);
  const sum = (figure: Exclude<keyof PoolUse, "pool">): number => sumOf(uses, (use) => use[figure]);
  return `${sum("busy")} of ${sum("size")}${besidesPlaces({ busyLeaving: sum("busyLeaving"), busyBurst: sum("busyBurst") })}`;
}

function nodeRow(node: NodeView): (string | number)[] {
  const { name, host, release, startedAt, lostAt, queueLength, totalJobs } = node;
  return [
    name,
    lostAt ? `lost ${since(lostAt)} ago` : shownState(node),
    host,
    release,
    lostAt ? "-" : since(startedAt),
    lostAt ? "-" : busyWorkers(node),
    queueLength,
    totalJobs,
  ];
}

export function nodeTable(nodes: readonly NodeView[]): string[] {
  const heading = ["NODE", "STATE", "HOST", "RELEASE", "UP", "BUSY WORKERS", "WAITING", "JOBS RUN"];
  return table([heading, ...nodes.map(nodeRow)]);
}

function workerRow({ name, job, prefetched, memoryBytes, cpu }: WorkerStatus): Row {
  return [
    name,
    memoryBytes === null ? "-" : formatBytes(memoryBytes),
    cpu === null ? "-" : `${Math.round(cpu * 100)}%`,
    ...(job ? [job.id, job.name, since(job.startedAt), prefetched] : ["-"]),
  ];
}

/** The workers that have a process. */
export function workerTable(nodes: readonly NodeView[]): string[] {
  const rows = nodes.flatMap(({ name, workers }) =>
    workers.filter(({ state }) => state !== "cold").map((worker) => [name, ...workerRow(worker)]),
  );
  const heading = ["NODE", "WORKER", "MEMORY", "CPU", "JOB", "NAME", "FOR", "BEHIND IT"];
  return rows.length ? ["", ...table([heading, ...rows])] : [];
}
