import type { Timer } from "../features/events/collector/timer";

/** Time that passes only when a test says so. */
export class FakeTimer implements Timer {
  private time = 0;
  private readonly pending = new Set<{ at: number; run: () => void }>();

  /** How many timers are set. */
  get size(): number {
    return this.pending.size;
  }

  now(): number {
    return this.time;
  }

  after(ms: number, run: () => void): () => void {
    const entry = { at: this.time + Math.max(0, ms), run };
    this.pending.add(entry);
    return () => void this.pending.delete(entry);
  }

  /** Fires the timers on the way in order, and lets the promises that each resolves settle before the next. */
  async advance(ms: number): Promise<void> {
    const end = this.time + ms;
    for (;;) {
      await new Promise(setImmediate);
      const [next] = [...this.pending].sort((a, b) => a.at - b.at);
      if (!next || next.at > end) break;
      this.pending.delete(next);
      this.time = next.at;
      next.run();
    }
    this.time = end;
  }
}
