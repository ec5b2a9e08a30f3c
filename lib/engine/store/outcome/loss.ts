import type { TaskSettings } from "../../../model/config/settings";
import { afterFailure } from "./backoff";
import type { Next } from "./outcome";

// When a node or a shared worker dies, any of its jobs may be the cause, and the others must not pay for it. So
// suspicion is narrowed step by step. After one loss, a job's start is written before it runs. After two, it runs
// beside no other such job on its node. A loss spends a retry only if it leaves one prime suspect.

export const LOSSES_TO_RUN_ALONE = 2;

interface Suspect {
  losses: number;
  failures: number;
  retries?: number | null;
}

/** Of the jobs known to have been running, the one that was more suspect than all others, if there is one. */
export function primeSuspect<Job extends Suspect>(running: readonly Job[]): Job | undefined {
  const alone = running.filter((job) => job.losses >= LOSSES_TO_RUN_ALONE);
  const suspects = alone.length > 0 ? alone : running.filter((job) => job.losses > 0);
  return suspects.length === 1 ? suspects[0] : undefined;
}

export function afterLoss(job: Suspect, guilty: boolean, task: TaskSettings | undefined): Next {
  return guilty && task ? afterFailure(task, job) : { kind: "release" };
}
