import { since, table } from "../../../cli/toolkit/print";
import { sumOf } from "../../../model/lists";
import { besidesPlaces, poolUses, type PoolUse } from "../../../model/nodes/pool-use";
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

export function busyTable(nodes: readonly NodeView[]): string[] {
  const rows = nodes.flatMap((node) =>
    node.workers.flatMap(({ name, job, prefetched }) =>
      job ? [[node.name, name, job.id, job.name, since(job.startedAt), prefetched]] : [],
    ),
  );
  return rows.length ? ["", ...table([["NODE", "WORKER", "JOB", "NAME", "FOR", "BEHIND IT"], ...rows])] : [];
}
