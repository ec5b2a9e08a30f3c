import type { Settings } from "../../../config/settings";
import { formatDuration } from "../../../model/duration";
import type { IoSuspension, NodeStatus } from "../../../model/nodes/node-status";
import { monotonic, type DatabaseClock } from "../../../runtime/clock";
import type { Log } from "../../../runtime/logger";
import type { Verdict } from "./assignment";

const FIRST_MS = 60_000;
/** Each suspension is this much longer than the one before, so that a neighbour's long job gets its time in the end. */
const GROWTH = 4;
const LONGEST_MS = 86_400_000;
/** A task that has done no harm for this long starts afresh. */
const FORGET_MS = 3_600_000;

interface Misconduct {
  suspensions: number;
  /** When it last did harm, or when the suspension for that ends. Monotonic. */
  endsAt: number;
  suspension?: IoSuspension;
}

export interface IoTasksParts {
  log: Log;
  clock: DatabaseClock;
  settings(): Settings;
}

/**
 * Which tasks share this node's `io` workers. One that harms the jobs beside it is suspended: for a while it runs
 * where it would without the flag, and so can harm only itself.
 */
export class IoTasks {
  private readonly misconduct = new Map<string, Misconduct>();
  private ending: { task: string; outcome: Verdict["outcome"] }[] = [];

  constructor(private readonly parts: IoTasksParts) {}

  readonly isOn = (task: string): boolean =>
    this.parts.settings().tasks.get(task)?.io === true && !this.suspensionOf(task);

  status(): Pick<NodeStatus, "ioTasks" | "ioSuspensions"> {
    const flagged = [...this.parts.settings().tasks.values()].flatMap(({ name, io }) => (io ? name : []));
    return {
      ioTasks: flagged.filter(this.isOn),
      ioSuspensions: flagged.flatMap((task) => this.suspensionOf(task) ?? []),
    };
  }

  /** An operator who switches the flag off and on again gives the task a new start. */
  forgetSwitchedOff(): void {
    const { tasks } = this.parts.settings();
    for (const task of this.misconduct.keys()) if (!tasks.get(task)?.io) this.misconduct.delete(task);
  }

  suspend(task: string, reason: string): void {
    if (!this.isOn(task)) return;
    const { clock, log } = this.parts;
    const suspensions = this.recent(task)?.suspensions ?? 0;
    const ms = Math.min(LONGEST_MS, FIRST_MS * GROWTH ** suspensions);
    const endsAt = monotonic() + ms;
    const suspension = { task, reason, until: clock.iso(endsAt) };
    this.misconduct.set(task, { suspensions: suspensions + 1, endsAt, suspension });
    log.warn(`Task ${task} runs without io for the next ${formatDuration(ms)}: ${reason}.`, { task });
  }

  /** For harm that may be an accident. It suspends the task from the second time on. */
  strike(task: string, reason: string): void {
    if (this.recent(task)) this.suspend(task, reason);
    else this.misconduct.set(task, { suspensions: 0, endsAt: monotonic() });
  }

  /** Hears of each attempt that the engine ends in an `io` worker. Those that end with their process come in one go. */
  ended(task: string, { outcome }: Verdict): void {
    if (this.ending.push({ task, outcome }) === 1) queueMicrotask(() => this.judge(this.ending.splice(0)));
  }

  private judge(ended: IoTasks["ending"]): void {
    const tasksWith = (...outcomes: Verdict["outcome"][]): Set<string> =>
      new Set(ended.flatMap(({ task, outcome }) => (outcomes.includes(outcome) ? task : [])));
    const interrupted = [...tasksWith("interrupted")];
    for (const task of tasksWith("failed", "timeout")) {
      if (interrupted.some((other) => other !== task))
        this.strike(task, "its crashes or timeouts have interrupted the jobs of other tasks");
    }
    for (const task of ended.length > 1 ? tasksWith("lost") : [])
      this.strike(task, "workers that it shared have died, as for lack of memory");
  }

  private recent(task: string): Misconduct | undefined {
    const found = this.misconduct.get(task);
    return found && monotonic() - found.endsAt < FORGET_MS ? found : undefined;
  }

  private suspensionOf(task: string): IoSuspension | undefined {
    const found = this.misconduct.get(task);
    return found && monotonic() < found.endsAt ? found.suspension : undefined;
  }
}
