/**
 * The number of the next job that may start, shared by the main thread and the watchdog. Both change it
 * atomically, so each job is either started or taken back, never both, even while a handler spins.
 */
export class StartGate {
  private readonly next: BigInt64Array;

  constructor(readonly memory = new SharedArrayBuffer(8)) {
    this.next = new BigInt64Array(memory);
  }

  /** False if the job has been taken back. */
  pass(seq: number): boolean {
    const number = BigInt(seq);
    return Atomics.compareExchange(this.next, 0, number, number + 1n) === number;
  }

  /**
   * Bars every job below `seq`, and returns the first that had not started. That is `seq` or more if all had: the
   * node may have sent further jobs, and the main thread started them, while this order waited to be read.
   */
  revoke(seq: number): number {
    const number = BigInt(seq);
    for (;;) {
      const next = Atomics.load(this.next, 0);
      if (next >= number || Atomics.compareExchange(this.next, 0, next, number) === next) return Number(next);
    }
  }
}
