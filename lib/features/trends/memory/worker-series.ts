import type { CheckedWorker } from "../../../engine/node/activity";
import type { MemoryCheck } from "../../../engine/protocol/worker-protocol";
import type { Series } from "./judge-growth";

const MOST_WORKERS = 32;
const MOST_CHECKS = 96;

/** The checks of a node's workers. Those of one that has been replaced stay for a while, since its successor starts with none. */
export class WorkerSeries {
  private readonly byId = new Map<string, Series>();

  get all(): Series[] {
    return [...this.byId.values()];
  }

  add(worker: CheckedWorker, check: MemoryCheck): void {
    const checks = [...(this.byId.get(worker.id)?.checks ?? []), check].slice(-MOST_CHECKS);
    this.byId.delete(worker.id);
    this.byId.set(worker.id, { ...worker, checks });
    const [oldest] = this.byId.keys();
    if (oldest && this.byId.size > MOST_WORKERS) this.byId.delete(oldest);
  }
}
