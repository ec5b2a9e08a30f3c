/** A job that runs this long is slow: what waits behind it is taken back, and its task's batches shrink. */
export const SLOW_MS = 100;

// A batch is about this much work: enough to make the claim cheap, too little to be worth sharing out.
const BATCH_MS = 25;
const MAX_BATCH = 1000;
const SMOOTHING_JOBS = 200;
const WARM_JOBS = 5;
const PROVEN_TRUST = 50;
const COLD_MS = 10;
// Handing out such a job costs as much as running it, and a wait for a core would pass for its duration.
const INSTANT_MS = 0.25;
const USE_SPAN_MS = 500;

interface Speed {
  /** The most that a batch may hold: more with each quick job, and less with each slow one. */
  trust: number;
  quickMs: number;
  quickJobs: number;
  lastMs: number;
  slow: boolean;
  everSlow: boolean;
  /** Time in quick handlers since `busySince`, and how many ran at once over the span before that. */
  busyMs: number;
  busySince: number;
  inUse: number;
}

/** What this node has seen of each task's durations, from which `auto` sizes its batches. */
export class TaskSpeeds {
  private readonly speeds = new Map<string, Speed>();

  record(task: string, ms: number): void {
    if (ms >= SLOW_MS) return this.markSlow(task);
    const speed = this.speedOf(task);
    speed.trust = Math.min(speed.trust + (ms < INSTANT_MS && !speed.everSlow ? 3 : 1), MAX_BATCH);
    speed.slow = false;
    speed.quickJobs += 1;
    speed.lastMs = ms;
    speed.busyMs += ms;
    speed.quickMs += (ms - speed.quickMs) / Math.min(speed.quickJobs, SMOOTHING_JOBS);
  }

  /**
   * Trust halves, so a task that is slow now and then keeps batches about as long as its quick stretches. It falls
   * faster when slow jobs come in a row.
   */
  markSlow(task: string): void {
    const speed = this.speedOf(task);
    speed.trust = Math.floor(speed.trust / (speed.slow ? 4 : 2));
    speed.slow = speed.everSlow = true;
  }

  unbatch(task: string): void {
    Object.assign(this.speedOf(task), { trust: 0, slow: true, everSlow: true });
  }

  /** A batch starts at 1 and doubles with each round, or grows fourfold for instant jobs. */
  batchSize(task: string): number {
    const { trust, quickMs } = this.speedOf(task);
    return Math.max(1, Math.min(trust, Math.floor(BATCH_MS / (quickMs || 0.001))));
  }

  /** Whether a long run of its jobs has taken next to no time. One slow job among them does not undo that. */
  isInstant(task: string): boolean {
    const { trust, quickMs } = this.speedOf(task);
    return trust >= PROVEN_TRUST && quickMs < INSTANT_MS;
  }

  /** How many jobs at once a backlog is worth: one each if they are slow, and none if they take microseconds. */
  parallelism(task: string, ready: number): number {
    const { slow, quickMs, quickJobs, lastMs } = this.speedOf(task);
    if (this.isInstant(task)) return 0;
    if (slow) return ready;
    // A first run or two pay for compiling, and a process that loses its core for a moment skews the mean.
    const ms = quickJobs < WARM_JOBS && quickMs < COLD_MS ? 0 : Math.min(quickMs, lastMs);
    return ms < INSTANT_MS ? 0 : (ready * ms) / SLOW_MS;
  }

  /** How many of a task's quick handlers have lately been running at once, on average. `now` is monotonic. */
  inUse(task: string, now: number): number {
    const speed = this.speedOf(task);
    const spanMs = now - speed.busySince;
    if (spanMs >= USE_SPAN_MS)
      Object.assign(speed, { inUse: speed.busyMs / spanMs, busyMs: 0, busySince: now });
    return speed.inUse;
  }

  private speedOf(task: string): Speed {
    let speed = this.speeds.get(task);
    if (!speed) {
      speed = {
        trust: 0,
        quickMs: 0,
        quickJobs: 0,
        lastMs: 0,
        slow: false,
        everSlow: false,
        busyMs: 0,
        busySince: 0,
        inUse: 0,
      };
      this.speeds.set(task, speed);
    }
    return speed;
  }
}
