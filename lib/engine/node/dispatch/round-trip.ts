const SAMPLES = 16;
/** Further than this, jobs would wait on workers for too long to be worth it. */
const LONGEST_MS = 250;

/** How long a claim takes: the quickest of the last few, so that a wait for a lock or a core does not count. */
export class RoundTrip {
  ms = 0;
  private readonly samples: number[] = [];

  record(ms: number): void {
    if (this.samples.push(ms) > SAMPLES) this.samples.shift();
    this.ms = Math.min(LONGEST_MS, ...this.samples);
  }

  /** A worker with less work than this would run dry, were it to miss this claim and wait for the next. */
  get leadMs(): number {
    return 2 * this.ms;
  }

  /** A batch is about this much work: enough to make its claim cheap and to last until the next, too little to share out. */
  get batchMs(): number {
    return Math.max(25, this.leadMs);
  }
}
