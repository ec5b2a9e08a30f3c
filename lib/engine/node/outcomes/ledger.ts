import { setTimeout as sleep } from "node:timers/promises";
import type { Sql } from "../../../../db/connection";
import type { Settings } from "../../../config/settings";
import type { JobError } from "../../../model/jobs/evidence";
import type { Batcher } from "../../../runtime/batcher";
import type { DatabaseClock } from "../../../runtime/clock";
import type { Log } from "../../../runtime/logger";
import type { Ending } from "../../protocol/worker-protocol";
import {
  afterFailure,
  fitsRun,
  ownerOf,
  Run,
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
import { Claims } from "./claims";
import { LateFaultWriter } from "./late-fault-writer";
import { createOutcomeWriter, weigh, type Unstored } from "./outcome-writer";

export interface LedgerParts {
  sql: Sql;
  log: Log;
  clock: DatabaseClock;
  node: { id: string; name: string; release: string };
  activity: Activity;
  settings(): Settings;
}

function nextStep(job: ClaimedJob, how: Ending | Verdict, { tasks }: Settings): Next {
  const fail = (retryAfterMs?: number): Next => {
    const task = tasks.get(job.task);
    return task ? afterFailure(task, job, retryAfterMs) : { kind: "finish", state: "failed" };
  };
  if ("outcome" in how) {
    if (how.outcome === "killed") return { kind: "finish", state: "killed" };
    return how.outcome === "interrupted" || how.outcome === "lost" ? { kind: "release" } : fail();
  }
  const { turn } = how;
  if (how.error && !turn) return how.permanent ? { kind: "finish", state: "failed" } : fail(how.retryAfterMs);
  if (turn === undefined) return { kind: "finish", state: "completed" };
  return turn.kind === "continue" ? { ...turn, queue: turn.queue ?? tasks.get(turn.task)?.queue } : turn;
}

/** A verdict's error, with the step that was running. */
function inStep({ error, stack }: Verdict, { steps }: Assignment): JobError {
  const step = error.step ?? stack?.steps?.[0]?.name ?? steps?.keys().next().value;
  return step === undefined ? error : { ...error, step };
}

// Past this much in outcomes that are not stored yet, a node claims no more. Past twice as much, it reads no more.
const BEHIND_BYTES = 10 * 2 ** 20;
/** What each counts as at least, which also bounds how many jobs a crash would run again. */
const OUTCOME_BYTES = 1024;
/** What a handler has made is copied this often on its way to the database. */
const COPIES = 3;
const ROOM_POLL_MS = 2;

/** Accounts for every job that the node has claimed, until its outcome is stored. */
export class Ledger {
  readonly speeds = new TaskSpeeds();
  readonly claims: Claims;
  readonly writer: Batcher<Unstored>;
  readonly rates: RateStarts;
  readonly lateFaults: LateFaultWriter;
  totalJobs = 0;
  /** The run that jobs are joining. A worker's are read many at a time, and it goes to the writer after the last. */
  private gathering: (Unstored & { outcomes: Run; canWait: boolean }) | undefined;

  constructor(private readonly parts: LedgerParts) {
    this.claims = new Claims(parts.node.id);
    this.rates = new RateStarts(parts.sql);
    this.lateFaults = new LateFaultWriter(parts.sql, parts.log);
    this.writer = createOutcomeWriter(parts.sql, parts.log, (outcomes) => this.stored(outcomes));
  }

  get isBehind(): boolean {
    return this.writer.backlogWeight > BEHIND_BYTES;
  }

  get hasRoom(): boolean {
    return this.writer.backlogWeight < 2 * BEHIND_BYTES;
  }

  async untilRoom(): Promise<void> {
    while (!this.hasRoom) await sleep(ROOM_POLL_MS, undefined, { ref: false });
  }

  /** They are of one claim. */
  claimed(jobs: readonly ClaimedJob[]): void {
    if (jobs[0]) this.claims.count(jobs[0].claim, jobs.length);
  }

  release(job: ClaimedJob, delayMs?: number): void {
    const { id: jobId, claim, batch } = job;
    this.rates.settle(job, false);
    const outcomes: Outcome = { jobId, claim, batch, attempt: null, next: { kind: "release", delayMs } };
    this.writer.add({ outcomes, count: 1, jobs: [job], bytes: OUTCOME_BYTES });
  }

  /** For a job that the database says is this node's, under a claim that the ledger does not have. */
  releaseUnknown({ id: jobId, claim }: { id: string; claim: string }): void {
    const outcomes: Outcome = { jobId, claim, attempt: null, next: { kind: "release" } };
    this.writer.add({ outcomes, count: 0, jobs: [], bytes: OUTCOME_BYTES });
  }

  ended(place: Place, assignment: Assignment, how: Ending | Verdict, endedAt: number): void {
    const { clock, node, activity } = this.parts;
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
      release: node.release,
      worker: place.name,
      startedAt: clock.at(startedAt),
      finishedAt: clock.at(endedAt),
      result: own?.result,
      error: "outcome" in how ? inStep(how, assignment) : how.error,
      stack: "outcome" in how ? how.stack : undefined,
      log: log?.lines(),
      progress,
      rule: how.error ? currentRule(assignment) : assignment.rules?.at(-1)?.rule,
    };
    const isPlain = !job.hasSteps && fitsRun(attempt);
    const bytes =
      isPlain && job.batch
        ? this.addToRun(job, job.batch, attempt, assignment)
        : this.addSingle(job, how, attempt, assignment);
    this.speeds.recordOutcome(job.task, bytes, isPlain && !assignment.slow);

    if (job.rated) this.rates.settle(job, true);
    this.totalJobs += 1;
    place.record(job.task, job.id, attempt.startedAt, attempt.finishedAt, how.error !== undefined);
    activity.emit("attemptEnded", assignment, attempt, endedAt, place.jobsPerWorker);
    // A job that has been lost runs unbatched, so a queue of them must not earn larger claims.
    if (job.losses === 0 && !assignment.slow) this.speeds.record(job.task, endedAt - startedAt);
  }

  /** Both return the size of what the handler has made. */
  private addSingle(
    job: ClaimedJob,
    how: Ending | Verdict,
    attempt: EndedAttempt,
    { followed }: Assignment,
  ): number {
    const { id: jobId, claim, batch } = job;
    const [alone, next] = [ownerOf(job) === undefined, nextStep(job, how, this.parts.settings())];
    const bytes = weigh(attempt, next);
    // Storing quick jobs' outcomes one by one would take more time than running them.
    const canWait = followed && alone && !job.keyed && !job.limited && attempt.outcome === "completed";
    const outcomes = { jobId, claim, batch, attempt, next, alone };
    this.writer.add({ outcomes, count: 1, jobs: [job], bytes: OUTCOME_BYTES + COPIES * bytes }, canWait);
    return bytes;
  }

  private addToRun(job: ClaimedJob, batch: string, attempt: EndedAttempt, { followed }: Assignment): number {
    if (!this.gathering) queueMicrotask(() => this.endRun());
    else if (!this.gathering.outcomes.takes(batch, job.claim, attempt)) this.endRun();
    const run = (this.gathering ??= {
      outcomes: new Run(batch, job.claim, attempt),
      count: 0,
      jobs: [],
      bytes: 0,
      canWait: true,
    });
    run.outcomes.add(job.id, job.place ?? 0, attempt);
    run.count += 1;
    run.bytes += OUTCOME_BYTES;
    run.canWait &&= followed === true && !job.limited;
    if (job.limited) run.jobs.push(job);
    return attempt.result?.length ?? 0;
  }

  private endRun(): void {
    if (this.gathering) this.writer.add(this.gathering, this.gathering.canWait);
    this.gathering = undefined;
  }

  private stored(items: readonly Unstored[]): void {
    for (const { outcomes, count } of items) this.claims.count(outcomes.claim, -count);
    this.parts.activity.emit(
      "outcomesStored",
      items.flatMap(({ jobs }) => jobs),
    );
  }
}
