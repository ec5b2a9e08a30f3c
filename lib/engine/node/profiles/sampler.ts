import { setTimeout as sleep } from "node:timers/promises";
import type { ProfileSlice } from "../../protocol/profile-slice";
import type { WorkerProcess } from "../workers/worker-process";

export const SLICE_MS = 200;

/** A worker's profiler. It runs for as long as it has readers, who all get the same slices. */
export class Sampler {
  private readers = 0;
  private run: { next?: Promise<ProfileSlice | null>; started?: true } = {};

  constructor(private readonly process: WorkerProcess) {}

  join(): void {
    this.readers += 1;
  }

  leave(): void {
    if (--this.readers > 0) return;
    this.run = {};
    this.process.endProfile();
  }

  /** Null if the worker has ended. It stays unsettled while the handler is in a native call. */
  next(): Promise<ProfileSlice | null> {
    return (this.run.next ??= this.cut());
  }

  private async cut(): Promise<ProfileSlice | null> {
    const { run } = this;
    if (run.started) await sleep(SLICE_MS, undefined, { ref: false });
    if (run !== this.run) return null;
    run.started = true;
    const slice = await this.process.profile();
    run.next = undefined;
    return slice;
  }
}
