import type { Overview } from "../../model/api/overview";
import type { NodeRow } from "../nodes/read-nodes";

/** Pool by pool, since the idle workers of one cannot help another. */
export function poolLoads(nodes: readonly NodeRow[]): Overview["pools"] {
  const workers = nodes.flatMap(({ status }) => status.workers);
  const inUse = new Set(workers.filter(({ state }) => state !== "cold").map(({ pool }) => pool));
  return [...inUse].map((name) => {
    const own = workers.filter(({ pool }) => pool === name);
    const regular = own.filter(({ burst }) => !burst);
    const busy = regular.filter(({ running }) => running > 0).length;
    return { name, busy, total: regular.length, burst: own.length - regular.length };
  });
}
