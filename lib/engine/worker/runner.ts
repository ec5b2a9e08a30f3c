import { parseDuration } from "../../model/duration";
import { monotonic } from "../../runtime/clock";
import type { Ending, JobOrder, WorkerSetup } from "../protocol/worker-protocol";
import { Attempt, type AttemptParts } from "./attempt";
import type { Connections } from "./connections";
import type { EndTurn } from "./end-turn";
import { currentOrigin, runAs } from "./origin";
import { runTask } from "./run-task";
import { slotFunction, type Slot } from "./stacks/frames";
import type { StartGate } from "./start-gate";
import { tellDone, tellNode } from "./tell-node";
import type { Growth } from "./usage/growth";
import { MemoryChecks } from "./usage/memory-checks";
import type { TimeSampler } from "./usage/time-sampler";
import type { Around, Handler } from "./worker-part";

export interface RunnerParts {
  setup: WorkerSetup;
  handlers: Map<string, Handler>;
  around: Around;
  /** In place of the plain one, while an OpenTelemetry SDK is registered. */
  runTask?: typeof runTask;
  endTurn: EndTurn;
  connections: Connections;
  gate: StartGate;
  growth: Growth;
  times: TimeSampler;
}

/** Runs the jobs that the node sends: in turn, or with `jobsPerWorker` that many at once. */
export class Runner {
  /** By slot. */
  private readonly running: (Attempt | undefined)[] = [];
  private readonly shared: AttemptParts;
  private batches = Promise.resolve();
  /** With `jobsPerWorker`: those that were sent ahead, for when a job ends. */
  private waiting: JobOrder[] = [];
  // Each job runs under a function with a name of its own, which tells its stack from its neighbours'.
  private readonly slots: Slot[] = [];
  private readonly freeSlots: number[] = [];
  /** For each job whose handler has ended and whose connections are being reset: what reports it at once. */
  private readonly closing = new Map<number, () => void>();
  private readonly checks: MemoryChecks;
  private halted = false;
  private lastSeq = -1;
  private mayJournal = false;

  constructor(private readonly parts: RunnerParts) {
    this.checks = new MemoryChecks(parts.growth, parts.setup.jobsPerWorker > 1);
    this.shared = {
      connections: parts.connections,
      backend: parts.setup.backend,
      standIn: (types) => {
        const origin = currentOrigin();
        return origin && !origin.ended ? this.attemptOf(origin.seq)?.clientWith(types) : undefined;
      },
    };
  }

  get attempts(): Attempt[] {
    return this.running.filter((attempt) => attempt !== undefined);
  }

  attemptOf(seq: number): Attempt | undefined {
    return this.running.find((attempt) => attempt?.order.seq === seq);
  }

  take(jobs: JobOrder[], journal: boolean): void {
    const { setup, gate } = this.parts;
    if (setup.jobsPerWorker > 1) {
      tellNode({ type: "received", seq: jobs.at(-1)?.seq ?? -1 });
      this.waiting = this.waiting.concat(jobs);
      return this.startWaiting();
    }
    this.lastSeq = jobs.at(-1)?.seq ?? -1;
    this.batches = this.batches.then(async () => {
      this.mayJournal = journal;
      for (const order of jobs) if (!this.halted && gate.pass(order.seq)) await this.run(order);
    });
  }

  abort(seq: number, reason: string): void {
    const finish = this.closing.get(seq);
    if (finish) finish();
    else this.attemptOf(seq)?.abort(reason);
  }

  retire(): void {
    this.shared.isRetiring = true;
  }

  /** The node takes back the jobs that wait. */
  startNoMore(): void {
    this.halted = true;
  }

  /** Tells the node all that would be lost with the process. */
  lastWords(): void {
    this.halted = true;
    for (const finish of this.closing.values()) finish();
    for (const attempt of this.attempts) attempt.flush();
    tellNode({ type: "leaving", started: this.attempts.map(({ order }) => order.seq) });
  }

  handlerOf(task: string): Handler {
    const missing = (): never => {
      throw new Error(`This worker's config has no task "${task}", though it had when the node loaded it`);
    };
    return this.parts.handlers.get(task) ?? { run: missing };
  }

  private startWaiting(): void {
    const { setup, gate } = this.parts;
    while (
      !this.halted &&
      this.waiting.length > 0 &&
      this.slots.length - this.freeSlots.length < setup.jobsPerWorker
    ) {
      const order = this.waiting.shift() as JobOrder;
      if (gate.pass(order.seq)) void this.run(order);
    }
  }

  private newSlot(): number {
    return this.slots.push(slotFunction(this.slots.length)) - 1;
  }

  private checkMemory(next: JobOrder): void {
    const timeoutOf = ({ task }: JobOrder): number => parseDuration(this.handlerOf(task).timeout) ?? Infinity;
    const check = this.checks.check(() =>
      Math.min(timeoutOf(next), ...this.attempts.map(({ order }) => timeoutOf(order))),
    );
    if (check) tellNode({ type: "checked", check });
  }

  private async run(order: JobOrder): Promise<void> {
    if (this.checks.isDue) this.checkMemory(order);
    const attempt = new Attempt(order, this.freeSlots.pop() ?? this.newSlot(), this.shared);
    const inSlot = this.slots[attempt.slot] as Slot;
    this.running[attempt.slot] = attempt;
    // Reported after the handler's first lines and not before, so that no start is later than its report.
    if (order.announce)
      setImmediate(
        () => this.running[attempt.slot] === attempt && tellNode({ type: "started", seq: order.seq }),
      );
    const from = monotonic();
    this.parts.times.starting(order, attempt.origin, from);
    const running = runAs(attempt.origin, () =>
      inSlot(() =>
        (this.parts.runTask ?? runTask)(this.handlerOf(order.task), order, attempt.context, this.parts),
      ),
    );
    this.parts.times.started(order, from);
    const ending = await running;
    attempt.origin.ended = true;
    // Hearing nothing, the node ends this process, and with it the queries that the handler has abandoned.
    if (attempt.aborted && attempt.mayHoldLocks) return attempt.end();
    if (attempt.hasSql) {
      this.closing.set(order.seq, () => this.closing.delete(order.seq) && this.finish(attempt, from, ending));
      if (!(await attempt.endSql())) ending.cutOff = true;
      this.closing.get(order.seq)?.();
    } else this.finish(attempt, from, ending);
  }

  private finish(attempt: Attempt, from: number, ending: Ending): void {
    const { seq, task } = attempt.order;
    const to = monotonic();
    attempt.end();
    this.running[attempt.slot] = undefined;
    this.freeSlots.push(attempt.slot);
    this.parts.times.ended(attempt.order, attempt.origin, to - from);
    this.checks.afterJob(task);
    const grown = this.parts.growth.afterJob(task, to);
    if (grown?.swollen) this.startNoMore();
    if (grown) tellNode(grown);
    tellDone(seq, from, to, attempt.aborted, ending, this.mayJournal && seq < this.lastSeq);
    this.startWaiting();
  }
}
