const SPAN_MS = 25;
const PAUSE_MS = 250;

/** About how many jobs a worker has ended in the last 25 ms, and so will start in the next. Times are monotonic. */
export class Pace {
  private ends = 0;
  private endedAt = 0;
  private pausedUntil = 0;

  record(at: number): void {
    this.ends = this.decayed(at) + 1;
    this.endedAt = at;
  }

  /** For a while, nothing is to be sent ahead to its worker. */
  pause(now: number): void {
    this.pausedUntil = now + PAUSE_MS;
  }

  isPaused(now: number): boolean {
    return now < this.pausedUntil;
  }

  at(now: number): number {
    return this.isPaused(now) ? 0 : Math.floor(this.decayed(now));
  }

  private decayed(now: number): number {
    return this.ends * Math.exp(Math.min(0, this.endedAt - now) / SPAN_MS);
  }
}
