import { constants } from "node:os";
import type { LateFaultKind } from "../../model/jobs/late-fault";
import type { LateFaultMessage } from "../protocol/worker-protocol";
import { describeError } from "./describe-error";
import { currentOrigin, type Origin } from "./origin";
import type { Runner } from "./runner";
import { tellNode } from "./tell-node";

/** An attempt's further faults are not recorded, and its worker is replaced to end them. */
const MOST_LATE_FAULTS = 5;

/** They end the process before any listener can run. */
const FATAL_SIGNALS: unknown[] = ["SIGKILL", "SIGABRT", constants.signals.SIGKILL, constants.signals.SIGABRT];

export function lateFaultMessage(
  { jobId, task, attempt }: Origin,
  kind: LateFaultKind,
  error: unknown,
): LateFaultMessage {
  return { type: "late", jobId, task, attempt, kind, error: describeError(error) };
}

/** Lays each uncaught error, and each call that ends the process, to the job whose code it came from. */
export class Faults {
  runner: Runner | undefined;
  private leaving = false;

  constructor() {
    process.on("uncaughtException", (error, from) =>
      this.onUncaught(error, from === "unhandledRejection" ? "rejection" : "exception"),
    );
    process.on("exit", (code) => this.onExit(`code ${code}`));
    const { abort, kill } = process;
    process.abort = () => (this.onSignal("SIGABRT"), abort());
    process.kill = (pid, signal) => {
      if (Math.abs(pid) === process.pid && FATAL_SIGNALS.includes(signal)) this.onSignal(String(signal));
      return kill.call(process, pid, signal);
    };
  }

  /** For an exit that is nobody's fault. */
  exit(code: number): never {
    this.leaving = true;
    process.exit(code);
  }

  die(error: unknown, origin?: Origin): never {
    try {
      this.runner?.lastWords();
      tellNode({ type: "fatal", error: describeError(error), seq: origin?.seq });
    } finally {
      this.exit(1);
    }
  }

  private onUncaught(error: unknown, kind: LateFaultKind): void {
    const origin = currentOrigin();
    if (!origin?.ended) this.die(error, origin);
    if (++origin.lateFaults > MOST_LATE_FAULTS) return;
    // Nothing waits for a rejected promise, but a throw may have left half done what other jobs depend on.
    const unfit = kind === "exception" || origin.lateFaults === MOST_LATE_FAULTS;
    if (unfit) this.runner?.startNoMore();
    tellNode({ ...lateFaultMessage(origin, kind, error), unfit });
  }

  /** The node lays a death by a signal to what was running, unless it hears otherwise. */
  private onSignal(signal: string): void {
    if (currentOrigin()?.ended) this.onExit(signal);
  }

  private onExit(status: string): void {
    if (this.leaving || !this.runner) return;
    const origin = currentOrigin();
    const error = Object.assign(new Error(`The worker process ended (${status})`), {
      name: "WorkerExitError",
    });
    this.runner.lastWords();
    tellNode(
      origin?.ended
        ? { ...lateFaultMessage(origin, "exit", error), unfit: true }
        : { type: "fatal", error: describeError(error), seq: origin?.seq },
    );
  }
}
