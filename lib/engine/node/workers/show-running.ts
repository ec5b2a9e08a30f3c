import { monotonic } from "../../../runtime/clock";
import { startLoop, type Loop } from "../../../runtime/loop";
import { markRunning, type RunningJob } from "../../store";
import type { NodeContext } from "../node-context";
import type { RunningAssignment } from "./assignment";
import { currentRule } from "./rule-runs";

const INTERVAL_MS = 100;
const IDLE_MS = 5000;
// With the interval, a job shows as running by 250 ms. One that ends sooner costs no write.
const SHOW_AFTER_MS = 150;
const REFRESH_MS = 400;
// A log is rewritten whole, so a large one is written less often: about 100 kB a second.
const LOG_BYTES_PER_MS = 100;

function isDue(
  { startedAt, writtenAt, log, logChanged, progressChanged }: RunningAssignment,
  now: number,
): boolean {
  if (writtenAt === undefined) return now - startedAt >= SHOW_AFTER_MS;
  const waitMs = Math.max(REFRESH_MS, logChanged ? (log?.bytes ?? 0) / LOG_BYTES_PER_MS : 0);
  return Boolean(logChanged || progressChanged) && now - writtenAt >= waitMs;
}

/** Writes which jobs are running, with their logs and progress, for consoles to read and a rescue to keep. */
export function showRunning({ sql, log, clock, supervisor }: NodeContext): Loop {
  async function pass(): Promise<number | void> {
    if (supervisor.idles(loop)) return IDLE_MS;
    const now = monotonic();
    const due = supervisor.workers.flatMap((worker) =>
      worker
        .running()
        .flatMap((assignment) =>
          isDue(assignment, worker.unreadSince ?? now) ? [{ worker, assignment }] : [],
        ),
    );
    if (due.length === 0) return;
    const marks = due.map(({ worker, assignment }): RunningJob => {
      const { job, startedAt, logChanged, progress } = assignment;
      assignment.logChanged = assignment.progressChanged = false;
      const lines = logChanged ? assignment.log?.lines() : undefined;
      const place = { worker: worker.place.name, backend: worker.backend };
      return {
        jobId: job.id,
        claim: job.claim,
        batch: job.batch,
        ...place,
        startedAt: clock.at(startedAt),
        log: lines,
        progress,
        rule: currentRule(assignment),
      };
    });
    let written = new Set<string>();
    try {
      written = await markRunning(sql, marks);
    } finally {
      for (const { assignment } of due) {
        if (written.has(assignment.job.id)) [assignment.writtenAt, assignment.job.batch] = [now, undefined];
        else assignment.logChanged = assignment.progressChanged = true;
      }
    }
  }
  const loop = startLoop({ name: "record the running jobs", intervalMs: INTERVAL_MS, log, pass });
  return loop;
}
