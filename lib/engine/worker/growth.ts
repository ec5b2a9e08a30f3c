import type { WorkerMessage } from "../protocol/worker-protocol";

// Reading the size costs about as much as a quick job.
const LOOK_EVERY_MS = 2;
/** Shares of the room between a new worker's size and its limit. */
const SWOLLEN = 0.75;
const WORTH_TELLING = 0.02;

const sizeMb = (): number => process.memoryUsage.rss() / 2 ** 20;

/** Follows how much memory a worker keeps between jobs, and which task's jobs added it. */
export class Growth {
  readonly freshMb = Math.round(sizeMb());
  private readonly roomMb: number;
  private readonly byTask = new Map<string, number>();
  private lastMb = this.freshMb;
  private toldMb = this.freshMb;
  private lookedAt = -Infinity;

  constructor(limitMb: number) {
    this.roomMb = Math.max(16, limitMb - this.freshMb);
  }

  /** Call it as a job ends. It returns what the node should hear, if anything. */
  afterJob(task: string, now: number): Extract<WorkerMessage, { type: "grown" }> | undefined {
    if (now - this.lookedAt < LOOK_EVERY_MS) return undefined;
    const [before, rssMb] = [this.lastMb, sizeMb()];
    [this.lookedAt, this.lastMb] = [now, rssMb];
    this.byTask.set(task, (this.byTask.get(task) ?? 0) + rssMb - before);
    const swollen = rssMb - this.freshMb > SWOLLEN * this.roomMb;
    if (!swollen && Math.abs(rssMb - this.toldMb) < WORTH_TELLING * this.roomMb) return undefined;
    this.toldMb = rssMb;
    const [most] = [...this.byTask].reduce((a, b) => (b[1] > a[1] ? b : a));
    return { type: "grown", rssMb: Math.round(rssMb), task: most, swollen };
  }
}
