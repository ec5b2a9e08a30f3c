import { monotonic } from "../../../runtime/clock";
import type { MemoryCheck } from "../../protocol/worker-protocol";

const MIB = 2 ** 20;
/** A worker that has grown by less is never checked. */
const FIRST_BYTES = 48 * MIB;
const LEAST_STEP_BYTES = 2 * MIB;
/** Checks may take this share of the time, after a start. One that finds only garbage counts tenfold. */
const TIME_SHARE = 0.05;
const ALLOWANCE_MS = 400;
const FRUITLESS = 10;
/** A pause must be small beside the timeout of any job that it delays. */
const TIMEOUT_SHARE = 0.1;
/** The last pause may have been long by chance, so after this long it counts only a third. */
const PAUSE_FADES_MS = 60_000;
/** After this many times the jobs that it last took to grow, a check shows that it has stopped. */
const LEVEL_AFTER = 3;
const MOST_TASKS = 64;

export type MemoryReading = Pick<MemoryCheck, "heldBytes" | "rssBytes">;

export interface MemoryMeter {
  freshBytes: number;
  /** From that to its limit. */
  roomBytes: number;
  /** Its size when a job last ended. */
  readonly restingBytes: number;
  /** By how much the size has risen over this task's jobs, garbage included. */
  roseDuring(task: string): number;
  /** Collects all garbage first. */
  read(): MemoryReading;
}

/**
 * Reads what a worker really keeps, between two jobs, and counts the jobs since the last reading. That takes a full
 * collection, so it is done only while the worker grows. Each reading is followed by another after one job, since
 * tasks that always come in the same mix could not be told apart by their sums.
 */
export class MemoryChecks {
  private jobs = new Map<string, number>();
  private jobsSinceStep = 0;
  private dueAtBytes: number;
  private dueAtJobs = Infinity;
  private isProbing = false;
  private lastStep: MemoryReading | undefined;
  private fruitless = 0;
  private pauseMs = 0;
  private pausedAt = 0;
  private allowanceMs = ALLOWANCE_MS;
  private allowedAt: number | undefined;

  constructor(
    private readonly meter: MemoryMeter,
    private readonly shared: boolean,
    private readonly now: () => number = monotonic,
  ) {
    this.dueAtBytes = meter.freshBytes + Math.min(FIRST_BYTES, meter.roomBytes / 5);
  }

  get isDue(): boolean {
    return (
      this.isProbing || this.meter.restingBytes >= this.dueAtBytes || this.jobsSinceStep >= this.dueAtJobs
    );
  }

  afterJob(task: string): void {
    this.jobs.set(task, (this.jobs.get(task) ?? 0) + 1);
    this.jobsSinceStep += 1;
  }

  /** Call it before a job starts, if one is due. `timeoutMs` gives the least of the jobs that it would delay. */
  check(timeoutMs: () => number): MemoryCheck | undefined {
    const [from, isProbe] = [this.now(), this.isProbing];
    this.isProbing = false;
    this.allowanceMs = Math.min(
      ALLOWANCE_MS,
      this.allowanceMs + TIME_SHARE * (from - (this.allowedAt ?? from)),
    );
    this.allowedAt = from;
    const likelyMs = this.pauseMs / (from - this.pausedAt > PAUSE_FADES_MS ? 3 : 1);
    if (this.jobs.size === 0 || this.allowanceMs <= 0 || likelyMs > TIMEOUT_SHARE * timeoutMs())
      return undefined;

    const reading = this.meter.read();
    [this.pauseMs, this.pausedAt] = [this.now() - from, from];
    const hasGrown = isProbe || this.step(reading);
    this.allowanceMs -= this.pauseMs * (hasGrown ? 1 : FRUITLESS);
    this.isProbing = hasGrown && !isProbe && !this.shared && this.jobs.size > 1;
    return { at: from, ...reading, jobs: this.takeJobs() };
  }

  /** Sets when the next is due, and says whether the worker has grown since the last. */
  private step(reading: MemoryReading): boolean {
    const { freshBytes, roomBytes } = this.meter;
    const step = Math.max(LEAST_STEP_BYTES, roomBytes / 128, (reading.rssBytes - freshBytes) / 20);
    const last = this.lastStep;
    const hasGrown =
      !last || reading.heldBytes - last.heldBytes >= step / 4 || reading.rssBytes - last.rssBytes >= step;
    this.fruitless = hasGrown ? 0 : this.fruitless + 1;
    this.dueAtBytes = reading.rssBytes + Math.max(step, Math.min(step * 2 ** this.fruitless, roomBytes / 32));
    this.dueAtJobs = hasGrown && last ? LEVEL_AFTER * this.jobsSinceStep : Infinity;
    [this.lastStep, this.jobsSinceStep] = [reading, 0];
    return hasGrown;
  }

  /** Past the limit, the least suspect go together under an empty name. */
  private takeJobs(): MemoryCheck["jobs"] {
    const jobs = [...this.jobs].sort(([a], [b]) => this.meter.roseDuring(b) - this.meter.roseDuring(a));
    this.jobs = new Map();
    const others = jobs.splice(MOST_TASKS).reduce((sum, [, count]) => sum + count, 0);
    return others > 0 ? [...jobs, ["", others]] : jobs;
  }
}
