import { monotonic } from "../../../runtime/clock";
import { within } from "../../../runtime/deadline";
import type { LateFaultMessage, RawStack } from "../../protocol/worker-protocol";
import { interrupted, WEDGED, type Assignment, type RunningAssignment, type Verdict } from "./assignment";
import type { Place } from "./place";
import type { WorkerHost } from "./worker-host";
import type { WorkerProcess } from "./worker-process";

// How long an awaiting handler's stack may take before a kill goes ahead without it.
const KILL_SCAN_MS = 700;
// How long a handler has to act on `ctx.signal`. It is longer where ending the process would hit others.
const ABORT_MS = 50;
const SHARED_ABORT_MS = 400;
// A worker that has not started a job in this long is held by something that an earlier job left running.
const WEDGED_MS = 1000;
// How long the running jobs have to finish, in a worker where a finished job's code has thrown.
const UNFIT_MS = 2000;

/** What a stopper needs of its worker. */
interface Worker {
  readonly place: Place;
  readonly jobs: ReadonlyMap<number, Assignment>;
  readonly gone: Promise<unknown>;
  readonly freedAt: number;
  readonly shared: boolean;
  readonly allRevoked: boolean;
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
    const held = (): boolean => worker.jobs.has(assignment.seq) && !worker.ending;
    if (assignment.verdict || !held()) return;
    assignment.verdict = verdict;
    const returned = new Promise<void>((resolve) => (assignment.onReturn = resolve));
    this.underWay += 1;
    try {
      const overdue = worker
        .running()
        .some((each) => each === assignment && monotonic() - each.startedAt > WEDGED_MS);
      const { freedAt } = worker;
      await worker.takeBack();
      if (overdue && !held() && worker.freedAt === freedAt) return await this.endWedged();
      const stack =
        held() && verdict.outcome !== "interrupted"
          ? await this.process.stack(assignment.seq, KILL_SCAN_MS)
          : null;
      verdict.stack = stack ? this.host.toStack(stack) : undefined;
      if (!held()) return;
      if (stack?.late) this.blameSpin(stack.late);
      this.process.send({ type: "abort", seq: assignment.seq, reason: verdict.error.message });
      await within(this.abortMs(stack), returned);
      const forOthers = interrupted(`Its worker was ended to stop job ${assignment.job.id}`);
      if (held()) await worker.end(stack?.late ? WEDGED : forOthers);
    } finally {
      this.underWay -= 1;
      this.host.wake();
    }
  }

  /** For a worker whose jobs cannot start. The job that left the spinning code gets the fault. */
  async endWedged(): Promise<void> {
    if (this.worker.ending) return;
    this.worker.ending = WEDGED;
    const late = (await this.process.stack(-1, KILL_SCAN_MS))?.late;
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

  /** It has held up all of the worker's jobs, so none of them answers for its timeout. */
  private blameSpin(late: LateFaultMessage): void {
    if (!this.spinRecorded) this.host.lateFault(this.worker.place, late);
    this.spinRecorded = true;
    for (const each of this.worker.jobs.values())
      if (each.verdict?.outcome === "timeout") each.verdict = WEDGED;
  }

  private abortMs(stack: RawStack | null): number {
    if (stack?.mode === "spinning" || stack?.mode === "blocked") return 0;
    // Even a handler that cannot hear the abort may finish by itself, and so spare its neighbours.
    if (this.worker.shared) return SHARED_ABORT_MS;
    return stack?.abortable === false ? 0 : ABORT_MS;
  }
}
