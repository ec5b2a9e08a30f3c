import type { Sql } from "../../../../db/connection";
import { TASK_STAT_SECONDS } from "../../../../db/schema/rollups";
import type { PassedSteps, RuleRun } from "../../../engine/node/workers/assignment";
import type { EndedAttempt } from "../../../engine/store";
import { record } from "../../../model/histogram";
import { emptyTally } from "../../../model/tally";
import { countSteps, type StepCounts } from "./count-steps";
import { MOST_PARTS } from "./fragments";
import { storeStats, type Stat } from "./store-stats";

type Row = Required<Omit<Stat, "release" | "byStep">> &
  Pick<Stat, "release" | "byStep"> & { changed: boolean };
type RowKey = Pick<Stat, "queue" | "task"> & { rule: string | null };

/** The part of an assignment that is read here. */
interface Held {
  job: RowKey & { runAt: number };
  rules?: readonly RuleRun[];
  passed?: PassedSteps;
}

const BUCKET_MS = TASK_STAT_SECONDS * 1000;
const ROWS_PER_WRITE = 1000;
const KEEP_MS = 6 * BUCKET_MS;
/** A quicker job is booked once, at its end, when its worker reports its exact times. */
const BOOK_RUNNING_AFTER_MS = 1000;

/** Counts attempts and worker time in memory. Rows are written whole, so a repeated write counts nothing twice. */
export class Rollups {
  /** By task, newest last. A job's row is nearly always the last, so finding it builds no key. */
  private readonly rows = new Map<string, Row[]>();
  /** How far each long job's worker time has been booked, on the monotonic clock. */
  private readonly bookedTo = new WeakMap<Held, number>();

  constructor(private readonly release?: string) {}

  /** `endedAt` is the attempt's `finishedAt` on the monotonic clock. */
  ended(
    held: Held,
    {
      outcome,
      error,
      startedAt,
      finishedAt,
    }: Pick<EndedAttempt, "outcome" | "error" | "startedAt" | "finishedAt">,
    endedAt: number,
    jobsPerWorker: number,
  ): void {
    const { job, rules } = held;
    const ms = finishedAt - startedAt;
    const row = this.row(job, finishedAt);
    count(row, outcome, ms, startedAt - job.runAt);
    if (held.passed)
      countSteps(
        (row.byStep ??= Object.create(null) as StepCounts),
        held.passed,
        isFailure(outcome),
        error?.step,
      );
    const bookedTo = this.bookedTo.get(held);
    if (bookedTo === undefined && !rules && startedAt >= row.at)
      return hold(row, startedAt, finishedAt, 1 / jobsPerWorker);

    const offset = finishedAt - endedAt;
    const from = bookedTo ?? endedAt - ms;
    // A job may have been taken for running after its end, before its worker said so.
    if (from > endedAt) this.book(held, endedAt, from, offset, -1 / jobsPerWorker);
    else this.book(held, from, endedAt, offset, 1 / jobsPerWorker);
    // The runs of a write's sync rules are counted under no queue, since the write itself is under its own.
    for (const { rule, task, from, to } of rules ?? []) {
      const run = this.row({ queue: "", task, rule }, finishedAt);
      count(run, to === undefined ? outcome : "completed", (to ?? endedAt) - from, 0);
    }
  }

  /** Books a worker's jobs as they run, so that one which is stuck, or whose node dies, is seen to hold it. */
  stillRunning(
    running: readonly (Held & { startedAt: number })[],
    now: number,
    databaseNow: number,
    jobsPerWorker: number,
  ): void {
    for (const held of running) {
      if (now - held.startedAt < BOOK_RUNNING_AFTER_MS) continue;
      this.book(held, this.bookedTo.get(held) ?? held.startedAt, now, databaseNow - now, 1 / jobsPerWorker);
      this.bookedTo.set(held, now);
    }
  }

  /** `parts` are microseconds by their keys in `spent`. */
  spent(source: RowKey, parts: readonly [string, number][], now: number): void {
    const { spent } = this.row(source, now);
    for (const [part, micros] of parts) {
      const key = part in spent || Object.keys(spent).length < 2 * MOST_PARTS ? part : part.charAt(0);
      spent[key] = (spent[key] ?? 0) + micros;
    }
  }

  async write(sql: Sql, nodeId: string, now: number): Promise<void> {
    const changed = [...this.rows.values()].flat().filter((row) => row.changed);
    for (const row of changed) row.changed = false;
    try {
      for (let from = 0; from < changed.length; from += ROWS_PER_WRITE)
        await storeStats(sql, nodeId, changed.slice(from, from + ROWS_PER_WRITE));
    } catch (error) {
      for (const row of changed) row.changed = true;
      throw error;
    }
    for (const [task, rows] of this.rows) {
      const kept = rows.filter((row) => row.changed || now - row.at <= KEEP_MS);
      if (kept.length > 0) this.rows.set(task, kept);
      else this.rows.delete(task);
    }
  }

  /** Between two monotonic times. A write's time goes to the sync rule that it was in. */
  private book({ job, rules }: Held, from: number, to: number, offset: number, workers: number): void {
    let at = from;
    for (const { rule, task, ...run } of rules ?? []) {
      const [start, end] = [Math.max(run.from, at), Math.min(run.to ?? to, to)];
      if (start >= end) continue;
      this.spread(job, at + offset, start + offset, workers);
      this.spread({ queue: "", task, rule }, start + offset, end + offset, workers);
      at = end;
    }
    this.spread(job, at + offset, to + offset, workers);
  }

  private spread(key: RowKey, from: number, to: number, workers: number): void {
    for (let at = from; at < to;) {
      const row = this.row(key, at);
      const end = Math.min(to, row.at + BUCKET_MS);
      hold(row, at, end, workers);
      at = end;
    }
  }

  private row({ queue, task, rule }: RowKey, time: number): Row {
    const at = Math.floor(time / BUCKET_MS) * BUCKET_MS;
    rule ??= "";
    let rows = this.rows.get(task);
    if (!rows) this.rows.set(task, (rows = []));
    let row = rows.findLast((each) => each.at === at && each.queue === queue && each.rule === rule);
    if (!row) {
      const heldBySecond = Array<number>(TASK_STAT_SECONDS).fill(0);
      const tally = { ...emptyTally(), spent: {}, heldBySecond };
      rows.push((row = { at, queue, task, rule, release: this.release, changed: true, ...tally }));
    }
    row.changed = true;
    return row;
  }
}

/** Between two times within the row's own. */
function hold(row: Row, from: number, to: number, workers: number): void {
  row.heldMs += (to - from) * workers;
  for (let at = from - row.at, last = to - row.at; at < last;) {
    const second = Math.floor(at / 1000);
    const end = Math.min(last, (second + 1) * 1000);
    row.heldBySecond[second] = (row.heldBySecond[second] ?? 0) + (end - at) * workers;
    at = end;
  }
}

const isFailure = (outcome: EndedAttempt["outcome"]): boolean =>
  outcome === "failed" || outcome === "timeout";

function count(row: Row, outcome: EndedAttempt["outcome"], ms: number, waitMs: number): void {
  if (outcome === "completed" || outcome === "continued") row.completed += 1;
  else if (isFailure(outcome)) row.failed += 1;
  else if (outcome === "killed") row.killed += 1;
  row.busyMs += ms;
  // A job that is run by hand starts before it is due.
  row.waitMs += Math.max(0, waitMs);
  record(row.durations, ms);
  record(row.waits, waitMs);
}
