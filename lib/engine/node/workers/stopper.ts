import { IO_POOL } from "../../../model/nodes/pools";
import { monotonic } from "../../../runtime/clock";
import { within } from "../../../runtime/deadline";
import type { Numbered } from "../../../runtime/numbered";
import { WHATEVER_HOLDS, type LateFaultMessage, type RawStack } from "../../protocol/worker-protocol";
import { interrupted, WEDGED, type Assignment, type RunningAssignment, type Verdict } from "./assignment";
import type { Place } from "./place";
import type { WorkerHost } from "./worker-host";
import type { WorkerProcess } from "./worker-process";

// How long an awaiting handler's stack may take before a kill goes ahead without it.
const KILL_SCAN_MS = 700;
const SHARED_SCAN_MS = 3000;
// How long a handler has to act on `ctx.signal`. It is longer where ending the process would hit others.
const ABORT_MS = 50;
const SHARED_ABORT_MS = 400;
// A worker that has not started a job in this long is held by something that an earlier job left running.
const WEDGED_MS = 1000;
// How long the running jobs have to finish, in a worker where a finished job's code has thrown.
const UNFIT_MS = 2000;
// In the io pool, how long the neighbours of a handler that ignores its timeout have to finish.
const NEIGHBOURS_MS = 10_000;
const NEIGHBOURS_POLL_MS = 50;
// An io worker in which no job ends is asked this often whether its event loop turns, and may fail to for this long.
const ASK_EVERY_MS = 1000;
const HELD_MS = 10_000;

const isHeld = (stack: RawStack | null): stack is RawStack =>
  stack?.mode === "spinning" || stack?.mode === "blocked";

const forOthers = ({ job }: Assignment): Verdict => interrupted(`Its worker was ended to stop job ${job.id}`);

/** What a stopper needs of its worker. */
interface Worker {
  readonly place: Place;
  readonly jobs: Pick<Numbered<Assignment>, "size" | "get" | "has" | "values">;
  readonly gone: Promise<unknown>;
  readonly freedAt: number;
  readonly shared: boolean;
  readonly allRevoked: boolean;
  readonly unreceivedSince: number | undefined;
  ending: Verdict | undefined;
  running(): RunningAssignment[];
  takeBack(): Promise<void>;
  replace(why: string): void;
  end(verdict: Verdict): Promise<void>;
}

/** Stops code in one worker: an attempt that must end, or what a finished job has left running. */
export class Stopper {
  private underWay = 0;
  private spinRecorded = false;
  /** It is to be ended for a timeout, once the other jobs have finished. */
  private lettingFinish = false;
  private askedAt = -Infinity;
  /** When its event loop was last known to turn. */
  private turnedAt = monotonic();

  constructor(
    private readonly worker: Worker,
    private readonly process: WorkerProcess,
    private readonly host: WorkerHost,
  ) {}

  /** Meanwhile the worker gets no jobs. */
  get busy(): boolean {
    return this.underWay > 0;
  }

  async stop(assignment: Assignment, verdict: Verdict): Promise<void> {
    const { worker } = this;
    if (!this.has(assignment)) return;
    // Only a timeout waits for the neighbours, and a kill of the same job ends that wait.
    if (this.lettingFinish && assignment.verdict?.outcome === "timeout" && verdict.outcome !== "timeout")
      return worker.end(forOthers(assignment));
    if (assignment.verdict) return;
    assignment.verdict = verdict;
    const returned = new Promise<void>((resolve) => (assignment.onReturn = resolve));
    this.underWay += 1;
    try {
      const overdue = worker
        .running()
        .some((each) => each === assignment && monotonic() - each.startedAt > WEDGED_MS);
      const { freedAt } = worker;
      await worker.takeBack();
      if (this.has(assignment)) await this.endStarted(assignment, verdict, returned);
      else if (overdue && worker.freedAt === freedAt) await this.endWedged();
    } finally {
      this.underWay -= 1;
      this.host.wake();
    }
  }

  /** Call it often. It frees the jobs of an io worker from one that keeps its event loop from turning. */
  async endIfHeld(): Promise<void> {
    const { worker } = this;
    const now = monotonic();
    const isWanted = this.isCrowded || (worker.jobs.size > 0 && worker.unreceivedSince !== undefined);
    this.turnedAt = isWanted ? Math.max(this.turnedAt, worker.freedAt) : now;
    if (this.busy || worker.ending || now - Math.max(this.turnedAt, this.askedAt) < ASK_EVERY_MS) return;
    this.askedAt = Infinity;
    const stack = await this.process.stack(WHATEVER_HOLDS, KILL_SCAN_MS);
    this.askedAt = monotonic();
    if (!isHeld(stack)) this.turnedAt = this.askedAt;
    else if (now - Math.max(this.turnedAt, worker.freedAt) >= HELD_MS && !worker.ending)
      await this.endHeld(stack, stack.heldBy);
  }

  /** For a worker whose jobs cannot start. The job that left the spinning code gets the fault. */
  async endWedged(): Promise<void> {
    if (this.worker.ending) return;
    this.worker.ending = WEDGED;
    const late = (await this.process.stack(WHATEVER_HOLDS, KILL_SCAN_MS))?.late;
    if (late) this.blameSpin(late);
    await this.worker.end(WEDGED);
  }

  async takeBackIfWedged({ seq }: Assignment): Promise<void> {
    const { worker } = this;
    if (worker.allRevoked) return;
    const { freedAt } = worker;
    this.underWay += 1;
    await worker.takeBack();
    this.underWay -= 1;
    if (!worker.jobs.has(seq) && worker.freedAt === freedAt) await this.endWedged();
    this.host.wake();
  }

  async onLateFault(message: LateFaultMessage): Promise<void> {
    const { worker } = this;
    this.host.lateFault(worker.place, message);
    if (!message.unfit) return;
    const verdict = interrupted(
      `Its worker was ended for a fault of job ${message.jobId}, which had finished`,
    );
    if (message.kind === "exit") return void (worker.ending ??= verdict);
    worker.replace(`job ${message.jobId} has left faulty code running in it`);
    if (worker.jobs.size === 0) return;
    await within(UNFIT_MS, worker.gone);
    if (worker.jobs.size > 0) await worker.end(verdict);
  }

  private has({ seq }: Assignment): boolean {
    return this.worker.jobs.has(seq) && !this.worker.ending;
  }

  /** Takes its last stack, aborts its signal, and ends the process unless the handler returns. */
  private async endStarted(assignment: Assignment, verdict: Verdict, returned: Promise<void>): Promise<void> {
    const { seq } = assignment;
    const stack = verdict.outcome === "interrupted" ? null : await this.lastStack(seq);
    verdict.stack ??= stack ? this.host.toStack(stack) : undefined;
    if (stack?.host && verdict.outcome === "timeout")
      verdict.error = { ...verdict.error, message: `${verdict.error.message}. ${stack.note}` };
    if (!this.has(assignment)) return;
    if (stack?.late) this.blameSpin(stack.late);
    const sparesOthers = verdict.outcome === "timeout" && this.isCrowded;
    if (sparesOthers && isHeld(stack))
      return this.endHeld(stack, stack.mode === "spinning" ? (stack.heldBy ?? seq) : undefined);
    this.process.send({ type: "abort", seq, reason: verdict.error.message });
    await within(this.abortMs(stack), returned);
    if (sparesOthers && this.has(assignment)) await this.letNeighboursFinish(assignment, returned);
    if (this.has(assignment)) await this.worker.end(stack?.late ? WEDGED : forOthers(assignment));
  }

  /** A worker reads no abort while it searches its heap. Where neighbours would pay for that, the search is waited for. */
  private lastStack(seq: number): Promise<RawStack | null> {
    return this.worker.shared && this.worker.jobs.size > 1
      ? this.process.stack(seq, SHARED_SCAN_MS, { sparing: true })
      : this.process.stack(seq, KILL_SCAN_MS);
  }

  /** Whether it is an io worker with several jobs. */
  private get isCrowded(): boolean {
    return this.worker.place.pool === IO_POOL && this.worker.jobs.size > 1;
  }

  /**
   * Ends a worker whose event loop does not turn. Only the job that holds it can answer for a timeout. Its task is
   * suspended, or it would hold up the same jobs again. A blocking call has no stack, so then every task here is.
   */
  private async endHeld(stack: RawStack, holderSeq: number | undefined): Promise<void> {
    const { worker, host } = this;
    const running = worker.running();
    const holder = stack.late ? undefined : running.find(({ seq }) => seq === holderSeq);
    const verdict = stack.late
      ? WEDGED
      : interrupted(
          `Its shared worker was held up by ${holder ? `job ${holder.job.id}` : "a blocking call"}`,
        );
    for (const each of running) {
      if (each.verdict?.outcome !== "timeout") continue;
      if (each === holder) each.verdict.stack ??= host.toStack({ ...stack, note: undefined });
      else each.verdict = verdict;
    }
    if (stack.late) this.blameSpin(stack.late);
    const culprit = stack.late ?? (holder && { task: holder.job.task, jobId: holder.job.id });
    if (culprit) host.io.suspend(culprit.task, `job ${culprit.jobId} spun, and held up the jobs beside it`);
    else
      for (const { job } of running)
        host.io.suspend(job.task, "a blocking call held up a worker that it shared");
    await worker.end(verdict);
  }

  /** Ending the process at once would repeat hundreds of calls that are about to be answered. */
  private async letNeighboursFinish({ seq, job }: Assignment, returned: Promise<void>): Promise<void> {
    const { worker } = this;
    this.lettingFinish = true;
    worker.replace(`job ${job.id} has timed out, and its handler does not heed ctx.signal`);
    const waits = (): boolean =>
      worker.jobs.has(seq) && !worker.ending && worker.running().some(({ verdict }) => !verdict);
    for (const until = monotonic() + NEIGHBOURS_MS; waits() && monotonic() < until;)
      await within(NEIGHBOURS_POLL_MS, returned);
  }

  /** It has held up all of the worker's jobs, so none of them answers for its timeout. */
  private blameSpin(late: LateFaultMessage): void {
    if (!this.spinRecorded) this.host.lateFault(this.worker.place, late);
    this.spinRecorded = true;
    for (const each of this.worker.jobs.values())
      if (each.verdict?.outcome === "timeout") each.verdict = WEDGED;
  }

  private abortMs(stack: RawStack | null): number {
    const abortable = stack?.abortable;
    if (isHeld(stack)) return 0;
    // Even a handler that cannot hear the abort may finish by itself, and so spare its neighbours.
    if (this.worker.shared) return SHARED_ABORT_MS;
    return abortable === false ? 0 : ABORT_MS;
  }
}
