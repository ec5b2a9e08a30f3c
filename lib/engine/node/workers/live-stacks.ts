import { setTimeout as sleep } from "node:timers/promises";
import type { Stack } from "../../../model/jobs/evidence";
import { monotonic } from "../../../runtime/clock";
import type { Supervisor } from "./supervisor";

/** How long a node waits for a job of the task to run. */
const TASK_WAIT_MS = 20_000;
const LOOK_EVERY_MS = 25;

/** The stack is null if the job has ended, and both are if none ran. */
interface Found {
  jobId: string | null;
  stack: Stack | null;
}

/** Takes the stacks that consoles and detectors ask for. */
export class LiveStacks {
  private readonly taking = new Map<string, Promise<Stack | null>>();

  constructor(private readonly supervisor: Supervisor) {}

  /** Requests for one job's stack share a look, since a look at an awaiting handler holds up its worker. */
  async ofJob(jobId: string): Promise<Found> {
    const found = this.supervisor.find(jobId);
    const stack =
      this.taking.get(jobId) ??
      found?.worker.stack(found.assignment).finally(() => this.taking.delete(jobId));
    if (stack) this.taking.set(jobId, stack);
    return { jobId, stack: (await stack) ?? null };
  }

  /** At a chance moment in one of the task's jobs, so that the line which takes most of the time is found most often. */
  async ofTask(task: string): Promise<Found> {
    for (const until = monotonic() + TASK_WAIT_MS; monotonic() < until;) {
      const jobId = this.anyJobOf(task);
      const found = jobId && (await this.ofJob(jobId));
      if (found && found.stack) return found;
      // The first look at a job that has only just come would always find it at its start.
      const waitMs = jobId ? LOOK_EVERY_MS : (TASK_WAIT_MS / 20) * Math.random() ** 2;
      await sleep(waitMs, undefined, { ref: false });
    }
    return { jobId: null, stack: null };
  }

  private anyJobOf(task: string): string | undefined {
    const jobs = this.supervisor.workers
      .flatMap((worker) => (worker.catchUp(), worker.running()))
      .filter(({ job }) => job.task === task);
    return jobs[Math.floor(Math.random() * jobs.length)]?.job.id;
  }
}
