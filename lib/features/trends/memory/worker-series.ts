import type { CheckedWorker } from "../../../engine/node/activity";
import type { MemoryCheck } from "../../../engine/protocol/worker-protocol";
import type { Series } from "./judge-growth";

const MOST_WORKERS = 32;
const MOST_CHECKS = 96;
/** A worker that has had no check for this long gives its room to another. */
const IDLE_MS = 600_000;

/** The checks of a node's workers. Those of one that has been replaced stay for a while, since its successor starts with none. */
export class WorkerSeries {
  private readonly byId = new Map<string, Series>();

  get all(): Series[] {
    return [...this.byId.values()];
  }

  add(worker: CheckedWorker, check: MemoryCheck): void {
    const earlier = this.byId.get(worker.id)?.checks;
    // With more workers than there is room for, some are followed well, and not all badly.
    if (!earlier && this.byId.size >= MOST_WORKERS) {
      const spare = this.all.find(
        ({ name, checks }, at, all) =>
          name === worker.name ||
          all.some((other, later) => later > at && other.name === name) ||
          check.at - (checks.at(-1)?.at ?? 0) > IDLE_MS,
      );
      if (!spare) return;
      this.byId.delete(spare.id);
    }
    this.byId.set(worker.id, { ...worker, checks: [...(earlier ?? []), check].slice(-MOST_CHECKS) });
  }
}
