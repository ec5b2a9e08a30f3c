const OFFSET_READINGS = 5;

/** A pause between the two reads, such as the loading of `performance`, can only make a reading too small. */
const OFFSET = Math.max(
  ...Array.from({ length: OFFSET_READINGS }, () => Number(process.hrtime.bigint()) / 1e6 - performance.now()),
);

/** Milliseconds on a clock that never jumps, and that all processes and threads of a host share. */
export function monotonic(): number {
  return OFFSET + performance.now();
}

/** Tells the database's time from the monotonic clock, so that a host's own idea of the time counts for nothing. */
export class DatabaseClock {
  private offset = 0;
  private uncertainty = Infinity;

  /** `databaseMs` was read between two monotonic times. A slow reading replaces a quick one only if they conflict. */
  observe(sentAt: number, databaseMs: number, receivedAt: number): void {
    const uncertainty = (receivedAt - sentAt) / 2;
    const offset = databaseMs - (sentAt + uncertainty);
    if (uncertainty > this.uncertainty && Math.abs(offset - this.offset) <= uncertainty) return;
    this.offset = offset;
    this.uncertainty = uncertainty;
  }

  /** Milliseconds since 1970 at a monotonic time. */
  at(monotonicMs: number = monotonic()): number {
    return this.offset + monotonicMs;
  }

  iso(monotonicMs?: number): string {
    return new Date(this.at(monotonicMs)).toISOString();
  }
}
