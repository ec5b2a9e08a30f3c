import { performance } from "node:perf_hooks";
import { promiseHooks } from "node:v8";
import { currentOrigin } from "../origin";

/** How many resumptions of async functions are timed in each round. */
const RESUMPTIONS = 4000;
/** What is left of earlier rounds' readings after each. */
const FADE = 0.9;

/**
 * Which tasks' code a shared worker's CPU goes to. It times a bounded number of the stretches between two awaits, and
 * only in a worker that has several tasks.
 */
export class CpuSplit {
  private readonly timed = new Map<string, number>();
  private left = RESUMPTIONS;
  private unhook: (() => void) | undefined;
  private task: string | undefined;
  private from = 0;

  get isTiming(): boolean {
    return this.unhook !== undefined;
  }

  start(): void {
    if (this.unhook || this.left <= 0) return;
    this.unhook = promiseHooks.createHook({
      before: () => {
        this.task = currentOrigin()?.task;
        this.from = performance.now();
      },
      after: () => {
        if (this.task !== undefined) this.add(this.task, performance.now() - this.from);
        this.task = undefined;
        if (--this.left <= 0) this.stop();
      },
    }) as () => void;
  }

  add(task: string, ms: number): void {
    this.timed.set(task, (this.timed.get(task) ?? 0) + ms);
  }

  /** The share of each of the tasks that ran in the round. */
  endRound(tasks: readonly string[]): number[] {
    this.stop();
    this.left = RESUMPTIONS;
    const weights = tasks.map((task) => this.timed.get(task) ?? Number.EPSILON);
    const total = weights.reduce((sum, weight) => sum + weight, 0);
    for (const [task, ms] of this.timed) this.timed.set(task, Math.max(ms * FADE, Number.EPSILON));
    return weights.map((weight) => weight / total);
  }

  private stop(): void {
    this.unhook?.();
    this.unhook = this.task = undefined;
  }
}
