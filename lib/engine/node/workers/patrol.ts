import { formatDuration } from "../../../model/duration";
import { monotonic } from "../../../runtime/clock";
import { startLoop, type Loop } from "../../../runtime/loop";
import { SLOW_MS } from "../dispatch/task-speeds";
import type { NodeContext } from "../node-context";
import type { RunningAssignment } from "./assignment";
import { runningRule } from "./rule-runs";
import { fixedPrefetch } from "./staffing";
import type { Worker } from "./worker";

const BUSY_MS = 25;
const IDLE_MS = 5000;
// A batch is meant to be a tenth of this.
const STALE_BATCH_MS = 250;
const WEDGED_MS = 10_000;
const UNSTARTED_MS = 5000;
const STARTED_MS = 1000;
// A worker times its steps out by itself, unless its event loop is held.
const STEP_GRACE_MS = 2000;

/** Watches the running jobs: ends those past their timeout, and takes back what a slow one would strand. */
export function startPatrol({ log, controls, ledger, supervisor }: NodeContext): Loop {
  function check(worker: Worker, assignment: RunningAssignment, now: number): void {
    const { task } = assignment.job;
    const ranMs = now - assignment.startedAt;
    const timed = runningRule(assignment) ?? { task, from: assignment.startedAt };
    const timeout = controls.settings.tasks.get(timed.task)?.timeout ?? Infinity;
    if (now - timed.from >= timeout) {
      const error = { name: "TimeoutError", message: `Timed out after ${formatDuration(timeout)}` };
      void worker.stop(assignment, { outcome: "timeout", error });
    }
    for (const [step, { from, timeoutMs = Infinity }] of assignment.steps ?? []) {
      if (now - from < timeoutMs + STEP_GRACE_MS) continue;
      const error = { name: "TimeoutError", message: `Timed out after ${formatDuration(timeoutMs)}`, step };
      void worker.stop(assignment, { outcome: "timeout", error });
    }
    // A handler that spins from its first line never reports its start.
    if (assignment.job.rated && ranMs >= STARTED_MS) ledger.rates.settle(assignment.job, true);
    // Only by asking for it back does the node learn that a job has not started.
    if (ranMs >= UNSTARTED_MS && !worker.shared && worker.jobs.size === 1)
      void worker.stopper.takeBackIfWedged(assignment);
    if (ranMs < SLOW_MS || assignment.slow) return;
    // A worker whose reports the node was too busy to read has been waiting for the node, and not for a handler.
    if (!worker.shared && now - worker.heardAt < SLOW_MS) return;
    assignment.slow = true;
    ledger.speeds.markSlow(task);
    // The pool may now be worth more workers.
    supervisor.wake();
  }

  function strands(worker: Worker, head: RunningAssignment | undefined, now: number): boolean {
    if (worker.shared)
      return (
        now - Math.min(worker.unreceivedSince ?? now, worker.behind()[0]?.givenAt ?? now) >= STALE_BATCH_MS
      );
    if (!head || worker.jobs.size < 2 || fixedPrefetch(controls.settings, head.job.queue) !== undefined)
      return false;
    return (
      head.slow === true ||
      worker.batchMs + (now - Math.max(head.startedAt, worker.heardAt)) >=
        Math.max(STALE_BATCH_MS, 4 * supervisor.roundTrip.batchMs)
    );
  }

  async function pass(): Promise<number> {
    const lookedAt = monotonic();
    // Timers run before input is read, so jobs that have long ended might still look as if they ran.
    await new Promise(setImmediate);
    const { workers } = supervisor;
    for (const worker of workers) {
      worker.catchUp();
      const [running, now] = [worker.running(), worker.unreadSince ?? lookedAt];
      for (const assignment of running) check(worker, assignment, now);
      if (strands(worker, running[0], now)) void worker.takeBack();
      if (worker.jobs.size === 0 && now - (worker.unreceivedSince ?? now) > WEDGED_MS)
        void worker.stopper.endWedged();
    }
    supervisor.memoryGuard?.look(workers);
    return supervisor.idles(loop) ? IDLE_MS : BUSY_MS;
  }
  const loop = startLoop({ name: "watch the workers", intervalMs: BUSY_MS, log, pass });
  return loop;
}
