/**
 * The number of the next job that may start, shared by the main thread and the watchdog. Both change it
 * atomically, so each job is either started or taken back, never both, even while a handler spins.
 */
export class Turnstile {
  readonly memory: SharedArrayBuffer;
  private readonly next: BigInt64Array;

  constructor(memory = new SharedArrayBuffer(8)) {
    this.memory = memory;
    this.next = new BigInt64Array(memory);
  }

  /** False if the job has been taken back. */
  pass(seq: number): boolean {
    const number = BigInt(seq);
    return Atomics.compareExchange(this.next, 0, number, number + 1n) === number;
  }

  /** Bars every job below `seq`, which is past all that were sent. Returns the first that had not started. */
  revoke(seq: number): number {
    return Number(Atomics.exchange(this.next, 0, BigInt(seq)));
  }
}
