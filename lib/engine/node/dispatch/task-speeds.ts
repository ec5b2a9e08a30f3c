/** A job that runs this long is slow: what waits behind it is taken back, and its task's batches shrink. */
export const SLOW_MS = 100;

export const MAX_BATCH = 1000;
/** Of outcomes, which the node holds until they are stored. */
const BATCH_BYTES = 2 * 2 ** 20;
const SMOOTHING_JOBS = 200;
const QUICK_TRUST = 4;
const YOUNG_JOBS = 100;
const PROVEN_TRUST = 50;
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
  /** The size of its outcomes, which follows a rise at once. */
  bytes: number;
  /** Above 0 while most of its recent outcomes have fitted runs. */
  plainness: number;
}

function isYoung({ quickJobs, everSlow }: Speed): boolean {
  return quickJobs < YOUNG_JOBS && !everSlow;
}

/** Stands for every task that has run only a few jobs. No name is empty. */
const YOUNG = "";

/**
 * What this node has seen of each task's jobs, from which `auto` sizes its batches. Among a `crowd` of tasks, too many
 * to try one by one, a task that is new is judged by how the other new ones have turned out.
 */
export class TaskSpeeds {
  private readonly speeds = new Map<string, Speed>();

  record(task: string, ms: number): void {
    if (ms >= SLOW_MS) return this.markSlow(task);
    const speed = this.speedOf(task);
    if (task !== YOUNG && isYoung(speed)) this.record(YOUNG, ms);
    speed.trust = Math.min(speed.trust + (ms < INSTANT_MS && !speed.everSlow ? 3 : 1), MAX_BATCH);
    speed.slow = false;
    speed.quickJobs += 1;
    speed.lastMs = ms;
    speed.busyMs += ms;
    speed.quickMs += (ms - speed.quickMs) / Math.min(speed.quickJobs, SMOOTHING_JOBS);
  }

  recordOutcome(task: string, bytes: number, fitsRun: boolean): void {
    const speed = this.speedOf(task);
    speed.bytes = Math.max(bytes, speed.bytes * 0.98);
    speed.plainness = Math.max(-20, Math.min(20, speed.plainness + (fitsRun ? 1 : -3)));
  }

  /**
   * Trust halves, so a task that is slow now and then keeps batches about as long as its quick stretches. It falls
   * faster when slow jobs come in a row.
   */
  markSlow(task: string): void {
    const speed = this.speedOf(task);
    if (task !== YOUNG && isYoung(speed)) this.markSlow(YOUNG);
    speed.trust = Math.floor(speed.trust / (speed.slow ? 4 : 2));
    speed.slow = true;
    speed.everSlow = task !== YOUNG;
  }

  unbatch(task: string): void {
    Object.assign(this.speedOf(task), { trust: 0, slow: true, everSlow: true });
  }

  /** Up to `batchMs` of work. A batch starts at 1 and doubles with each round, or grows fourfold for instant jobs. */
  batchSize(task: string, batchMs: number, crowd = false): number {
    const { trust, quickMs, bytes } = this.judge(task, crowd);
    return Math.max(1, Math.floor(Math.min(trust, batchMs / (quickMs || 0.001), BATCH_BYTES / (bytes || 1))));
  }

  /** How long its next job should take. Undefined unless it has shown itself to be quick. */
  expectedMs(task: string, crowd = false): number | undefined {
    const { trust, slow, quickMs } = this.judge(task, crowd);
    return trust >= QUICK_TRUST && !slow ? quickMs : undefined;
  }

  /** Whether runs can record most of its outcomes. */
  endsPlainly(task: string): boolean {
    return this.speedOf(task).plainness >= 0;
  }

  /** Whether a long run of its jobs has taken next to no time. One slow job among them does not undo that. */
  isInstant(task: string): boolean {
    const { trust, quickMs } = this.speedOf(task);
    return trust >= PROVEN_TRUST && quickMs < INSTANT_MS;
  }

  /** How many jobs at once a backlog is worth: one each if they are slow, and none if they take microseconds. */
  parallelism(task: string, ready: number, crowd = false): number {
    if (this.isInstant(task)) return 0;
    const own = this.speedOf(task);
    const { slow, quickMs, quickJobs, lastMs } = crowd && isYoung(own) ? this.speedOf(YOUNG) : own;
    if (slow) return ready;
    // The first runs pay for loading and compiling, and a process that loses its core for a moment skews the mean.
    const ms = quickJobs * quickMs < SLOW_MS ? 0 : Math.min(quickMs, lastMs);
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

  private judge(task: string, crowd: boolean): Pick<Speed, "trust" | "slow" | "quickMs" | "bytes"> {
    const own = this.speedOf(task);
    if (!crowd || !isYoung(own)) return own;
    const others = this.speedOf(YOUNG);
    if (others.slow || others.trust <= own.trust) return own;
    return {
      ...own,
      trust: others.trust,
      quickMs: own.quickJobs >= QUICK_TRUST ? own.quickMs : Math.max(own.quickMs, others.quickMs),
    };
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
        bytes: 0,
        plainness: 0,
      };
      this.speeds.set(task, speed);
    }
    return speed;
  }
}
