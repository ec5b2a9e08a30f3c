import { ticksUntilOverdue, type EventSettings } from "../model/config";
import type { Timer } from "./timer";

type Reason = "idle" | "overdue";

/**
 * The timer that fires each `samplingInterval`, and says when the filling buffer is idle or overdue. Ticks keep
 * their beat, but count only while the buffer holds events, so with none there is no timer at all.
 */
export class Sampler {
  private readonly origin: number;
  private cancel: (() => void) | undefined;
  private nextTickAt = 0;
  private ticks = 0;
  private eventSinceTick = false;

  constructor(
    private settings: EventSettings,
    private readonly timer: Timer,
    private readonly onDue: (reason: Reason) => void,
  ) {
    this.origin = timer.now();
  }

  noteEvent(): void {
    this.eventSinceTick = true;
    if (!this.cancel) this.joinBeat();
  }

  /** The buffer has gone. */
  reset(): void {
    this.cancel?.();
    this.cancel = undefined;
    this.ticks = 0;
  }

  configure(settings: EventSettings): void {
    const before = this.settings.samplingInterval;
    this.settings = settings;
    if (!this.cancel || before === settings.samplingInterval) return;
    this.cancel();
    // The time that the buffer has waited still counts.
    this.ticks = Math.floor((this.ticks * before) / settings.samplingInterval);
    this.joinBeat();
  }

  /** When and why the buffer is due if no more events come, and when it is due whatever comes. */
  forecast(): { at: number; reason: Reason; latestAt: number } {
    const { samplingInterval } = this.settings;
    const idleAt = this.nextTickAt + (this.eventSinceTick ? samplingInterval : 0);
    const ticksLeft = Math.max(1, ticksUntilOverdue(this.settings) - this.ticks);
    const latestAt = this.nextTickAt + (ticksLeft - 1) * samplingInterval;
    return { at: Math.min(idleAt, latestAt), reason: idleAt <= latestAt ? "idle" : "overdue", latestAt };
  }

  private joinBeat(): void {
    const { samplingInterval } = this.settings;
    const beats = Math.floor((this.timer.now() - this.origin) / samplingInterval) + 1;
    this.tickAt(this.origin + beats * samplingInterval);
  }

  private tickAt(at: number): void {
    this.nextTickAt = at;
    this.cancel = this.timer.after(at - this.timer.now(), () => this.tick());
  }

  private tick(): void {
    const { samplingInterval } = this.settings;
    // A busy process may have slept through some.
    const ticks = 1 + Math.max(0, Math.floor((this.timer.now() - this.nextTickAt) / samplingInterval));
    this.ticks += ticks;
    if (!this.eventSinceTick) return this.onDue("idle");
    if (this.ticks >= ticksUntilOverdue(this.settings)) return this.onDue("overdue");
    this.eventSinceTick = false;
    this.tickAt(this.nextTickAt + ticks * samplingInterval);
  }
}
