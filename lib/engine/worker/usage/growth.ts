import { getHeapStatistics, setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { SWOLLEN_SHARE, type WorkerMessage } from "../../protocol/worker-protocol";
import type { MemoryMeter, MemoryReading } from "./memory-checks";

// Reading the size costs about as much as a quick job.
const LOOK_EVERY_MS = 2;
/** Of the room between a new worker's size and its limit. */
const WORTH_TELLING = 0.02;

const MIB = 2 ** 20;
const sizeMb = (): number => process.memoryUsage.rss() / MIB;

let collect: (() => void) | undefined;

function collectGarbage(): void {
  if (!collect) {
    setFlagsFromString("--expose-gc");
    collect = runInNewContext("gc") as () => void;
    setFlagsFromString("--no-expose-gc");
  }
  // Or dead Buffers would still count when it returns.
  setFlagsFromString("--no-concurrent-array-buffer-sweeping");
  collect();
  setFlagsFromString("--concurrent-array-buffer-sweeping");
}

/** Follows how much memory a worker keeps between jobs, and which task's jobs added it. */
export class Growth implements MemoryMeter {
  readonly freshMb = Math.round(sizeMb());
  readonly freshBytes = this.freshMb * MIB;
  readonly roomBytes: number;
  private readonly roomMb: number;
  private readonly byTask = new Map<string, number>();
  private lastMb = this.freshMb;
  private toldMb = this.freshMb;
  private lookedAt = -Infinity;

  constructor(limitMb: number) {
    this.roomMb = Math.max(16, limitMb - this.freshMb);
    this.roomBytes = this.roomMb * MIB;
  }

  get restingBytes(): number {
    return this.lastMb * MIB;
  }

  roseDuring(task: string): number {
    return (this.byTask.get(task) ?? 0) * MIB;
  }

  read(): MemoryReading {
    collectGarbage();
    const { used_heap_size, external_memory } = getHeapStatistics();
    this.lastMb = sizeMb();
    return { heldBytes: used_heap_size + external_memory, rssBytes: this.restingBytes };
  }

  /** Call it as a job ends. It returns what the node should hear, if anything. */
  afterJob(task: string, now: number): Extract<WorkerMessage, { type: "grown" }> | undefined {
    if (now - this.lookedAt < LOOK_EVERY_MS) return undefined;
    const [before, rssMb] = [this.lastMb, sizeMb()];
    [this.lookedAt, this.lastMb] = [now, rssMb];
    this.byTask.set(task, (this.byTask.get(task) ?? 0) + rssMb - before);
    const swollen = rssMb - this.freshMb > SWOLLEN_SHARE * this.roomMb;
    if (!swollen && Math.abs(rssMb - this.toldMb) < WORTH_TELLING * this.roomMb) return undefined;
    this.toldMb = rssMb;
    const [most] = [...this.byTask].reduce((a, b) => (b[1] > a[1] ? b : a));
    return { type: "grown", rssMb: Math.round(rssMb), task: most, swollen };
  }
}
