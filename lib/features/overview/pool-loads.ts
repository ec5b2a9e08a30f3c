import { poolUse } from "../../model/pool-use";
import type { NodeRow } from "../nodes";
import type { Overview } from "./model";

/** Pool by pool, since the idle workers of one cannot help another. */
export function poolLoads(nodes: readonly NodeRow[]): Overview["pools"] {
  const statuses = nodes.map(({ status }) => status);
  const workers = statuses.flatMap((status) => status.workers);
  const inUse = new Set(workers.filter(({ state }) => state !== "cold").map(({ pool }) => pool));
  return [...inUse].map((name) => {
    const { busy, size } = poolUse(statuses, name);
    const burst = workers.filter((worker) => worker.pool === name && worker.burst).length;
    return { name, busy, total: size, burst };
  });
}
