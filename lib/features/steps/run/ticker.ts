/** Calls a function in a macrotask of its own, by which time the handler has gone as far as it can. */
export class Ticker {
  private isDue = false;
  private timer: NodeJS.Timeout | undefined;

  /** `tick` returns the milliseconds until the next, unless something happens before. */
  constructor(private readonly tick: () => number) {}

  readonly soon = (): void => {
    if (this.isDue) return;
    this.isDue = true;
    clearTimeout(this.timer);
    setImmediate(() => {
      this.isDue = false;
      const inMs = this.tick();
      if (inMs <= 0) this.soon();
      else if (inMs < Infinity && !this.isDue) this.timer = setTimeout(this.soon, inMs);
    });
  };
}
