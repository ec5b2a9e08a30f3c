import { performance, type PerformanceNodeTiming } from "node:perf_hooks";
import { PART } from "../../../model/time-parts";
import { Parts } from "./parts";

/** An answer is read within a few turns of the event loop. If those were all busy, they are what it waited for. */
const FEW_TURNS = 8;
const BUSY_SHARE = 0.9;

const idleMs = (): number => performance.nodeTiming.idleTime;
/** Node 21 and early 22 do not count them, and then no neighbour is blamed. */
const turns = (): number =>
  (performance.nodeTiming as Partial<PerformanceNodeTiming>).uvMetricsInfo?.loopCount ?? NaN;

export function cpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

/** Ends a wait. Only its first call counts. */
export type EndWait = () => void;

/** Waits that share out the time among them. `each` is what one that had been open throughout would have got. */
interface Waits {
  open: number;
  each: number;
}

/**
 * Divides one attempt's time into parts. Waits that overlap share their time equally. In a worker of the job's own
 * they count only while the event loop is idle, so the parts add up. A shared worker's CPU is split elsewhere.
 */
export class Stopwatch {
  readonly parts = new Parts();
  private readonly from = performance.now();
  private readonly idleFrom = idleMs();
  private readonly cpuFrom: number;
  private readonly waits: Waits = { open: 0, each: 0 };
  private readonly cursors: Waits = { open: 0, each: 0 };
  private readonly unended = new Set<EndWait>();
  private readAt: number;
  private stopped = false;

  constructor(private readonly shared: boolean) {
    this.cpuFrom = shared ? 0 : cpuMs();
    this.readAt = shared ? this.from : this.idleFrom;
  }

  /** A wait in the `background`, such as an open cursor, gets only the time in which there is no other. */
  wait(part: string, background = false): EndWait {
    if (this.stopped) return () => {};
    const waits = background ? this.cursors : this.waits;
    this.advance();
    waits.open += 1;
    const [each, wasHeldUp] = [waits.each, this.shared ? watchNeighbours() : undefined];
    const end = (): void => {
      if (!this.unended.delete(end)) return;
      this.advance();
      waits.open -= 1;
      this.parts.add(wasHeldUp?.() ? PART.neighbours : part, waits.each - each);
    };
    this.unended.add(end);
    return end;
  }

  /** Returns how long it ran. What its parts leave of that is `other`. */
  stop(): number {
    for (const end of this.unended) end();
    this.stopped = true;
    const ms = performance.now() - this.from;
    if (this.shared) return ms;
    const activeMs = ms - (idleMs() - this.idleFrom);
    // The process's other threads may have computed meanwhile too.
    const computedMs = Math.min(activeMs, cpuMs() - this.cpuFrom);
    this.parts.add(PART.cpu, computedMs);
    this.parts.add(PART.blocked, activeMs - computedMs);
    return ms;
  }

  private advance(): void {
    const now = this.shared ? performance.now() : idleMs();
    const waits = this.waits.open > 0 ? this.waits : this.cursors;
    if (waits.open > 0) waits.each += (now - this.readAt) / waits.open;
    this.readAt = now;
  }
}

/** Returns what tells whether other jobs' code has filled the time since. */
function watchNeighbours(): () => boolean {
  const [from, idleFrom, turnsFrom] = [performance.now(), idleMs(), turns()];
  return () =>
    idleMs() - idleFrom < (1 - BUSY_SHARE) * (performance.now() - from) && turns() - turnsFrom < FEW_TURNS;
}
