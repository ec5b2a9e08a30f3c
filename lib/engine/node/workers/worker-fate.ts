import type { JobError } from "../../../model/jobs/evidence";
import type { WorkerMessage } from "../../protocol/worker-protocol";
import { LOSSES_TO_RUN_ALONE, primeSuspect } from "../../store";
import { interrupted, type Assignment, type Verdict } from "./assignment";
import type { WorkerMemory } from "./worker-memory";
import { exitError, ranOutOfHeap, type Exit } from "./worker-process";

type Cause =
  /** The code of the running job with this number. */
  | { by: "job"; seq: number }
  /** Whatever was running, as by a signal. */
  | { by: "process" }
  /** The worker's own limit on memory, or its heap's. */
  | { by: "memory" }
  /** Something in which the running jobs need have had no part: code of no known job, or memory that others left. */
  | { by: "doubt" }
  /** All of the container's processes together. */
  | { by: "container" };

export interface Judgment {
  /** The jobs that had started. */
  running: Assignment[];
  error: JobError;
  verdictOn(assignment: Assignment): Verdict;
}

function culpritOf(cause: Cause, running: readonly Assignment[]): Assignment | undefined {
  if (cause.by === "job") return running.find(({ seq }) => seq === cause.seq);
  if (cause.by === "process" && running.length === 1) return running[0];
  const suspect = primeSuspect(running.map(({ job }) => job));
  // Until it has run apart from the other suspects, it may only have had the wrong neighbours.
  if (cause.by === "container" && (suspect?.losses ?? 0) < LOSSES_TO_RUN_ALONE) return undefined;
  return running.find(({ job }) => job === suspect);
}

/** What ends a worker that the engine had not meant to end, and which job is to spend a retry for it. */
export class WorkerFate {
  /** Of the jobs that have ended in it. */
  private readonly tasks = new Set<string>();
  private known: (Cause & { error: JobError }) | undefined;
  private started: number[] | undefined;

  constructor(private readonly memory: WorkerMemory) {}

  ran(task: string): void {
    this.tasks.add(task);
  }

  hear(message: Extract<WorkerMessage, { type: "leaving" | "fatal" }>): void {
    if (message.type === "leaving") return void (this.started = message.started);
    const { error, seq } = message;
    this.known =
      seq === undefined
        ? { by: this.tasks.size > 0 ? "doubt" : "process", error }
        : { by: "job", seq, error };
  }

  outOfMemory(message: string, whoseLimit: "worker" | "container"): void {
    const by = whoseLimit === "worker" ? "memory" : "container";
    this.known ??= { by, error: { name: "WorkerMemoryError", message } };
  }

  judge(exit: Exit, held: readonly Assignment[]): Judgment {
    const running = held.filter(({ seq }) => this.started?.includes(seq) ?? true);
    // The kernel's answer to a lack of memory is SIGKILL.
    const forMemory = ranOutOfHeap(exit) || (exit.status === "SIGKILL" && this.memory.inherited);
    const cause = this.known ?? { by: forMemory ? "memory" : "process", error: exitError(exit) };
    const { error } = cause;
    const culprit = culpritOf(cause.by === "memory" ? this.whoseMemory(running) : cause, running);
    const verdictOn = (assignment: Assignment): Verdict =>
      assignment === culprit
        ? { outcome: "failed", error }
        : cause.by === "job" && culprit
          ? interrupted(`Job ${culprit.job.id} crashed the worker that they shared`)
          : { outcome: "lost", error };
    return { running, error, verdictOn };
  }

  /** Earlier jobs may have left it behind, or left a timer or a stream that went on taking more. */
  private whoseMemory([first]: readonly Assignment[]): Cause {
    const afterOthers = [...this.tasks].some((task) => task !== first?.job.task);
    return { by: afterOthers || this.memory.inherited ? "doubt" : "process" };
  }
}
