import { monotonic } from "../../../runtime/clock";
import { hasEnded, type StepRecord } from "../model/journal";
import { Call, type Asked } from "../run/call";
import { Endings } from "../run/endings";
import { refuseInsideStep } from "../run/inside-step";
import type { Host } from "../run/run-state";
import { stepsApi } from "../run/steps-api";
import { Ticker } from "../run/ticker";

/** How long a handler that waits for a step which never ran may take to come to any other. */
const STUCK_MS = 2000;
const POLL_MS = 50;

/** Replays a handler to find the undos of some of its steps. No step runs, and the handler is left where it then waits. */
export class Replay {
  readonly steps = stepsApi((asked) => this.call(asked));
  readonly calls = new Map<string, Call>();
  /** What the handler threw, if it did. */
  thrown: { error: unknown } | undefined;
  private readonly ticker = new Ticker(() => this.tick());
  private readonly endings: Endings;
  private readonly missing: Set<string>;
  private readonly given = new Set<string>();
  private activeAt = monotonic();
  private isBlocked = false;
  private hasEnded = false;
  private done: { isMet(): boolean; resolve(): void; reject(error: unknown): void } | undefined;

  constructor(
    private readonly host: Pick<Host, "journal" | "isBusy">,
    private readonly records: Map<string, StepRecord>,
    private readonly wanted: ReadonlySet<string>,
  ) {
    this.missing = new Set(wanted);
    const ask = (work: () => Promise<void>): void =>
      void work().then(this.ticker.soon, (error: unknown) => this.done?.reject(error));
    const isReached = (name: string): boolean => this.calls.has(name);
    this.endings = new Endings(
      { journal: host.journal, records, isReached, isBusy: () => host.isBusy, ask },
      [...records.values()].filter(({ kind, settled }) => kind !== "undo" && settled !== null),
    );
  }

  /**
   * Resolves once the handler has come to each wanted step, or cannot get further. The last is not given its result, since the
   * code after it may be what crashed, or what an operator has killed.
   */
  follow(handler: () => unknown): Promise<void> {
    void (async () => handler())()
      .catch((error: unknown) => (this.thrown = { error }))
      .then(() => ((this.hasEnded = true), this.ticker.soon()));
    return this.until(() => this.missing.size === 0);
  }

  /** For an undo that reads its step's result from the handler's own variable. */
  async give(name: string): Promise<boolean> {
    if (this.given.has(name)) return false;
    await this.until(() => this.given.has(name));
    return true;
  }

  private until(isMet: () => boolean): Promise<void> {
    this.activeAt = monotonic();
    this.ticker.soon();
    return new Promise<void>((resolve, reject) => (this.done = { isMet, resolve, reject })).finally(
      () => (this.done = undefined),
    );
  }

  private call(asked: Asked): Promise<unknown> {
    refuseInsideStep(asked.name);
    const call = new Call(asked, () => {});
    const record = this.calls.has(call.name) ? undefined : this.records.get(call.name);
    if (record) this.calls.set(call.name, call);
    this.missing.delete(call.name);
    if (record && hasEnded(record)) this.endings.replay(call, record);
    else this.isBlocked = true;
    this.activeAt = monotonic();
    this.ticker.soon();
    return call.promise;
  }

  private tick(): number {
    if (!this.done) return Infinity;
    const next = this.done.isMet() ? undefined : this.endings.next();
    if (typeof next === "number") return next;
    if (next || this.host.isBusy) this.activeAt = monotonic();
    if (next) {
      next.call.end(next.record);
      this.given.add(next.call.name);
      if (!this.wanted.has(next.call.name)) next.record.result = null;
      return 0;
    }
    const isStuck = this.isBlocked && monotonic() - this.activeAt > STUCK_MS;
    if (!this.done.isMet() && !this.hasEnded && !isStuck) return POLL_MS;
    this.done.resolve();
    return Infinity;
  }
}
