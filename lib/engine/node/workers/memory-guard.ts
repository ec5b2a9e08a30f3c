import { privateMb, type Cgroup } from "./cgroup";
import type { Worker } from "./worker";

const USUAL_WORKER_MB = 2048;
/** Shares of the cgroup's limit. */
const ONE_WORKER = 0.6;
const TIGHT = 0.75;
const FULL = 0.9;
/** Ending a worker smaller than this would free little more than its successor takes. */
const WORTH_ENDING_MB = 64;

export function defaultWorkerMemoryMb(cgroup: Cgroup | undefined): number {
  return Math.max(64, Math.min(USUAL_WORKER_MB, Math.floor(ONE_WORKER * (cgroup?.limitMb ?? Infinity))));
}

/** The kernel counts a container's processes together, and may end them all. This gives up one worker before that. */
export class MemoryGuard {
  private kernelKills: number;
  private freeing = false;

  constructor(private readonly cgroup: Cgroup) {
    this.kernelKills = cgroup.kernelKills();
  }

  /** For a worker that has died by SIGKILL: whether the kernel has ended a process that is not accounted for yet. */
  kernelWasFirst(): boolean {
    if (this.cgroup.kernelKills() <= this.kernelKills) return false;
    this.kernelKills += 1;
    return true;
  }

  /** What the container's processes may yet add before workers are replaced for it. */
  readonly spareBytes = (): number =>
    Math.max(0, TIGHT * this.cgroup.limitMb - this.cgroup.usedMb()) * 2 ** 20;

  look(workers: readonly Worker[]): void {
    if (this.freeing) return;
    const { limitMb } = this.cgroup;
    const usedMb = Math.round(this.cgroup.usedMb());
    if (usedMb < TIGHT * limitMb) return;

    const large = workers
      .map((worker) => ({ worker, mb: worker.ready && worker.pid ? Math.round(privateMb(worker.pid)) : 0 }))
      .filter(({ mb }) => mb >= WORTH_ENDING_MB)
      .sort((a, b) => b.mb - a.mb);
    const state = `the container was using ${usedMb} of its ${limitMb} MiB`;
    // What finished jobs have left behind goes first, since that costs no job anything.
    const kept = large.find(({ worker }) => worker.memory.inherited && !worker.retiring);
    if (kept) kept.worker.replace(`it has kept ${kept.mb} MiB, and ${state}`);
    const victim = large.find(({ worker }) => worker.jobs.size === 0) ?? large[0];
    if (usedMb < FULL * limitMb || !victim) return;
    this.freeing = true;
    victim.worker.endForMemory(`The worker was ended at ${victim.mb} MiB, since ${state}`, "container");
    void victim.worker.gone.then(() => (this.freeing = false));
  }
}
