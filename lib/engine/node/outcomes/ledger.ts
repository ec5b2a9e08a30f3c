import type { Sql } from "../../../../db/connection";
import type { Settings } from "../../../config/settings";
import type { Batcher } from "../../../runtime/batcher";
import type { DatabaseClock } from "../../../runtime/clock";
import type { Log } from "../../../runtime/logger";
import type { Ending } from "../../protocol/worker-protocol";
import {
  afterFailure,
  ownerOf,
  type ClaimedJob,
  type EndedAttempt,
  type Next,
  type Outcome,
} from "../../store";
import type { Activity } from "../activity";
import { RateStarts } from "../dispatch/rate-starts";
import { TaskSpeeds } from "../dispatch/task-speeds";
import type { Assignment, Verdict } from "../workers/assignment";
import type { Place } from "../workers/place";
import { currentRule } from "../workers/rule-runs";
import { LateFaultWriter } from "./late-fault-writer";
import { createOutcomeWriter } from "./outcome-writer";

export interface LedgerParts {
  sql: Sql;
  log: Log;
  clock: DatabaseClock;
  node: { name: string };
  activity: Activity;
  settings(): Settings;
}

function nextStep(job: ClaimedJob, how: Ending | Verdict, { tasks }: Settings): Next {
  const fail = (retryAfterMs?: number): Next => {
    const task = tasks.get(job.task);
    return task ? afterFailure(task, job.failures, retryAfterMs) : { kind: "finish", state: "failed" };
  };
  if ("outcome" in how) {
    if (how.outcome === "killed") return { kind: "finish", state: "killed" };
    return how.outcome === "interrupted" || how.outcome === "lost" ? { kind: "release" } : fail();
  }
  if (how.error) return how.permanent ? { kind: "finish", state: "failed" } : fail(how.retryAfterMs);
  const { turn } = how;
  if (turn === undefined) return { kind: "finish", state: "completed" };
  return turn.kind === "continue" ? { ...turn, queue: turn.queue ?? tasks.get(turn.task)?.queue } : turn;
}

/** Accounts for every job that the node has claimed, until its outcome is stored. */
export class Ledger {
  readonly speeds = new TaskSpeeds();
  readonly writer: Batcher<Outcome>;
  readonly rates: RateStarts;
  readonly lateFaults: LateFaultWriter;
  totalJobs = 0;
  private readonly held = new Map<string, ClaimedJob>();

  constructor(private readonly parts: LedgerParts) {
    this.rates = new RateStarts(parts.sql);
    this.lateFaults = new LateFaultWriter(parts.sql, parts.log);
    this.writer = createOutcomeWriter(parts.sql, parts.log, (outcomes) => this.stored(outcomes));
  }

  claimed(jobs: readonly ClaimedJob[]): void {
    for (const job of jobs) this.held.set(job.id, job);
  }

  holds(jobId: string, claim: string): boolean {
    return this.held.get(jobId)?.claim === claim;
  }

  release({ id, claim }: { id: string; claim: string }, delayMs?: number): void {
    this.rates.settle({ id, claim }, false);
    this.writer.add({ jobId: id, claim, attempt: null, next: { kind: "release", delayMs } });
  }

  ended(place: Place, assignment: Assignment, how: Ending | Verdict, endedAt: number): void {
    const { clock, node, activity, settings } = this.parts;
    const { job, log, progress, startedAt = endedAt } = assignment;
    const own = "outcome" in how ? undefined : how;
    const attempt: EndedAttempt = {
      outcome:
        "outcome" in how
          ? how.outcome
          : how.error
            ? "failed"
            : how.turn === undefined
              ? "completed"
              : "continued",
      node: node.name,
      worker: place.name,
      startedAt: clock.at(startedAt),
      finishedAt: clock.at(endedAt),
      result: own?.result,
      error: how.error,
      stack: "outcome" in how ? how.stack : undefined,
      log: log?.lines(),
      progress,
      rule: how.error ? currentRule(assignment) : assignment.rules?.at(-1)?.rule,
    };
    const alone = ownerOf(job) === undefined;
    // Storing quick jobs' outcomes one by one would take more time than running them.
    const canWait =
      assignment.followed && alone && !job.keyed && !job.limited && attempt.outcome === "completed";
    this.writer.add(
      { jobId: job.id, claim: job.claim, attempt, next: nextStep(job, how, settings()), alone },
      canWait,
    );

    if (job.rated) this.rates.settle(job, true);
    this.totalJobs += 1;
    place.record(job.task, job.id, attempt.startedAt, attempt.finishedAt, how.error !== undefined);
    activity.emit("attemptEnded", assignment, attempt, endedAt, place.jobsPerWorker);
    // A job that has been lost runs unbatched, so a queue of them must not earn larger claims.
    if (job.losses === 0 && !assignment.slow) this.speeds.record(job.task, endedAt - startedAt);
  }

  private stored(outcomes: readonly Outcome[]): void {
    const jobs: ClaimedJob[] = [];
    for (const { jobId, claim } of outcomes) {
      const job = this.held.get(jobId);
      if (job?.claim !== claim) continue;
      jobs.push(job);
      this.held.delete(jobId);
    }
    this.parts.activity.emit("outcomesStored", jobs);
  }
}
