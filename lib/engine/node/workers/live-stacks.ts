import { setTimeout as sleep } from "node:timers/promises";
import { groupBy } from "../../../model/group-by";
import type { Stack } from "../../../model/jobs/evidence";
import { monotonic } from "../../../runtime/clock";
import type { Supervisor } from "./supervisor";

/** How long a node waits for a job of the task to run. */
const TASK_WAIT_MS = 20_000;
const SAMPLES = 5;
const ENOUGH_MS = 5000;
const LONGEST_GAP_MS = 400;

/** The stack is null if the job has ended, and both are if none ran. */
interface Found {
  jobId: string | null;
  stack: Stack | null;
}

/** A loop is caught on any of its lines. */
function placeOf({ mode, frames }: Stack): string {
  const frame = frames.find(({ user }) => user);
  return JSON.stringify([mode, frame?.file, mode === "spinning" ? frame?.function : frame?.line]);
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

  /** Of a few stacks taken at chance moments of the task's jobs, one at the commonest place: where most time goes. */
  async ofTask(task: string): Promise<Found> {
    const taken: { jobId: string; stack: Stack }[] = [];
    const from = monotonic();
    while (taken.length < SAMPLES && monotonic() - from < (taken.length > 0 ? ENOUGH_MS : TASK_WAIT_MS)) {
      // A steady pace might keep in step with the jobs, or find each at its start.
      await sleep(LONGEST_GAP_MS * Math.random() ** 2, undefined, { ref: false });
      const jobId = this.anyJobOf(task);
      const stack = jobId && (await this.ofJob(jobId)).stack;
      if (stack) taken.push({ jobId, stack });
    }
    return groupBy(taken, ({ stack }) => placeOf(stack))[0]?.[0] ?? { jobId: null, stack: null };
  }

  private anyJobOf(task: string): string | undefined {
    const jobs = this.supervisor.workers
      .flatMap((worker) => (worker.catchUp(), worker.running()))
      .filter(({ job }) => job.task === task);
    return jobs[Math.floor(Math.random() * jobs.length)]?.job.id;
  }
}
