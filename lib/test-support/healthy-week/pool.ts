import { MemoryChecks, type MemoryMeter, type MemoryReading } from "../../engine/worker/usage/memory-checks";
import { WorkerSeries } from "../../features/trends/memory/worker-series";
import { record } from "../../model/histogram";
import { emptyTally, type Tally } from "../../model/tally";
import { PART } from "../../model/time-parts";
import { MIB, TASKS, type Load, type Process, type Random, type Task } from "./load";

const WORKERS = 8;
const FRESH_BYTES = 60 * MIB;
const LIMIT_BYTES = 2048 * MIB;
const GARBAGE_BYTES = 40 * MIB;
const STEP_MS = 10_000;

export type Step = Tally & { at: number; task: Task };

/** A made-up process, which the worker's real checks look at. */
class Worker implements Process, MemoryMeter {
  readonly freshBytes = FRESH_BYTES;
  readonly roomBytes = LIMIT_BYTES - FRESH_BYTES;
  readonly cached = new Set<number>();
  readonly warm = new Set<Task>();
  readonly checks = new MemoryChecks(this, false, () => this.freeAt);
  heldBytes = 10 * MIB;
  restingBytes = FRESH_BYTES;

  constructor(
    readonly id: string,
    public freeAt: number,
  ) {}

  roseDuring = (): number => 0;

  read(): MemoryReading {
    this.restingBytes = FRESH_BYTES + this.heldBytes;
    return { heldBytes: this.heldBytes, rssBytes: this.restingBytes };
  }
}

/** A made-up node: its tasks take turns at 8 workers, and the first that is free takes a job. */
export class Pool {
  /** When each waiting job came, the oldest first. */
  readonly waiting = new Map<Task, number[]>(TASKS.map((task) => [task, []]));
  series = new WorkerSeries();
  checks = 0;
  jobs = 0;
  private workers: Worker[] = [];
  private readonly steps = new Map<string, Step>();
  private turn = 0;

  constructor(
    private readonly load: Load,
    private readonly random: Random,
    private readonly epoch: number,
  ) {}

  restart(at: number): void {
    this.series = new WorkerSeries();
    this.workers = Array.from({ length: WORKERS }, (_, n) => new Worker(`default-${n + 1}`, at + 3000));
  }

  runSecond(from: number): void {
    for (const task of this.load.arrivals(from)) this.waiting.get(task)?.push(from);
    for (;;) {
      const tasks = TASKS.filter((task) => this.waiting.get(task)?.length);
      const task = tasks[this.turn++ % tasks.length];
      if (!task) return;
      const at = Math.max(from, Math.min(...this.workers.map(({ freeAt }) => freeAt)));
      const worker = this.workers.find(({ freeAt }) => freeAt <= at);
      if (!worker || at >= from + 1000) return;
      this.run(task, worker, at, at - (this.waiting.get(task)?.shift() ?? at));
    }
  }

  /** Those that have ended by then, with their times since 1970. */
  takeSteps(upTo: number): Step[] {
    const ended = [...this.steps].filter(([, { at }]) => at < upTo);
    for (const [key] of ended) this.steps.delete(key);
    return ended.map(([, step]) => ({ ...step, at: this.epoch + step.at }));
  }

  private run(task: Task, worker: Worker, at: number, waitMs: number): void {
    worker.freeAt = at;
    const check = worker.checks.isDue && worker.checks.check(() => Infinity);
    if (check) {
      const sizes = { freshBytes: FRESH_BYTES, limitBytes: LIMIT_BYTES, spareBytes: 4 * LIMIT_BYTES };
      this.series.add({ id: worker.id, name: worker.id, ...sizes }, { ...check, at: this.epoch + at });
      this.checks += 1;
    }
    const ms = this.load.run(task, at, worker);
    worker.freeAt = at + ms;
    worker.restingBytes = FRESH_BYTES + worker.heldBytes + GARBAGE_BYTES * this.random();
    worker.checks.afterJob(task);
    this.count(task, worker.freeAt, ms, waitMs);
  }

  private count(task: Task, endedAt: number, ms: number, waitMs: number): void {
    const at = endedAt - (endedAt % STEP_MS);
    const step = this.steps.get(`${at} ${task}`) ?? { at, task, ...emptyTally() };
    this.steps.set(`${at} ${task}`, step);
    this.jobs += 1;
    step.completed += 1;
    step.busyMs += ms;
    step.heldMs += ms;
    step.waitMs += waitMs;
    step.spent = { [PART.http]: Math.round(1000 * step.busyMs) };
    record(step.durations, ms);
    record(step.waits, waitMs);
  }
}
