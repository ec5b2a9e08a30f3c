import type { TransactionSql } from "postgres";
import { backoffMs } from "../../../engine/store";
import { toFailure } from "../../../engine/worker/run-task";
import { formatDuration } from "../../../model/duration";
import { messageOf } from "../../../model/errors";
import { toJsonText } from "../../../model/text/json-text";
import { isThenable } from "../../../runtime/abandonable";
import { monotonic } from "../../../runtime/clock";
import type { StepRecord, StepTry } from "../model/journal";
import type { Body, Call } from "./call";
import type { Ending } from "./endings";
import { insideStep } from "./inside-step";
import type { RunState } from "./run-state";
import { fieldsOf, InvalidStepError } from "./step-errors";
import { stepInfo } from "./step-info";

export function toRecord(ended: StepTry, seed: string | null): StepRecord {
  const {
    settled = null,
    dueInMs = null,
    result = null,
    error = "null",
    errorFields = "null",
    final = false,
  } = ended;
  const parsed = { error: JSON.parse(error) as never, errorFields: JSON.parse(errorFields) as never };
  return { ...ended, ...parsed, settled, dueInMs, result, final, escaped: false, seed };
}

/** As `sql.begin` takes an array of queries. */
const allOf = (made: unknown): unknown => (Array.isArray(made) ? Promise.all(made) : made);

/** JSON would store one as `{}`, and a query that is never awaited is never sent. */
function holdsPromise(value: unknown): boolean {
  if (typeof value !== "object" || value === null || "toJSON" in value) return false;
  return isThenable(value) || Object.values(value).some(holdsPromise);
}

/** One try of a step's function, from its start until its ending is stored. */
export class StepTryRun {
  private from = monotonic();
  private readonly tries: number;
  private readonly seed: string | null;
  private controller: AbortController | undefined;
  private place: Ending | undefined;
  private isDropped = false;

  constructor(
    private readonly state: RunState,
    private readonly call: Call,
    private readonly body: Body,
  ) {
    const record = state.records.get(call.name);
    this.tries = (record?.tries ?? 0) + 1;
    this.seed = call.asked.seed ?? record?.seed ?? null;
  }

  /** Gives the stored step. A try that was aborted is not stored, and gives nothing. */
  async run(): Promise<StepRecord | undefined> {
    const { state, call } = this;
    const { host, endings } = state;
    call.failure = undefined;
    call.abort = (reason): void => ((this.isDropped = true), this.abort(reason));
    let ended: StepTry;
    let isStored = false;
    try {
      isStored = this.body.inTransaction;
      ended = await (isStored
        ? host.commit((tx) => this.complete(tx), state.opened, call.terms.timeout)
        : this.complete());
    } catch (thrown) {
      isStored = false;
      if (host.aborted || this.isDropped) return void (endings.drop(this.place), call.fail(thrown));
      ended = this.failed(thrown);
    }
    if (isStored) host.journal.committed(ended);
    // A commit may have gone through though its connection broke.
    const record = (isStored ? undefined : await host.journal.save(ended)) ?? toRecord(ended, this.seed);
    if (record.state === "retrying") endings.drop(this.place);
    else (this.place ??= endings.reserve(call)).record = record;
    return record;
  }

  private as(state: StepTry["state"]): StepTry {
    const row = { ...this.call.placed, state, tries: this.tries, ranMs: monotonic() - this.from };
    if (state === "running" || state === "retrying") return row;
    this.place ??= this.state.endings.reserve(this.call);
    return { ...row, settled: this.place.settled, nextPosition: this.state.nextPosition };
  }

  private abort(reason: unknown): void {
    (this.controller ??= new AbortController()).abort(reason);
  }

  private async complete(tx?: TransactionSql): Promise<StepTry> {
    const { state, call, body } = this;
    const { host, opened } = state;
    // Only now, since a wait for a connection does not count towards its timeout.
    this.from = monotonic();
    host.journal.started(this.as("running"), call.terms.timeout);
    const signal = (): AbortSignal =>
      AbortSignal.any([host.signal, (this.controller ??= new AbortController()).signal]);
    const info = stepInfo(this.seed ?? opened.seed, call.name, this.tries, signal);
    const running = { name: call.name, ended: false, tx, refuse: state.halt };
    const { run } = body as { run: (...values: unknown[]) => unknown };
    const work = (): unknown => insideStep(running, () => this.inTime(tx ? allOf(run(tx, info)) : run(info)));
    const value = await host.asStep(call.name, body.code, work).finally(() => (running.ended = true));
    try {
      const result = value === undefined ? undefined : toJsonText(value, "its result", true);
      if (holdsPromise(value))
        throw new TypeError("its result holds a promise or a query. Await it inside the step");
      return { ...this.as("completed"), result };
    } catch (error) {
      const fault = Object.assign(new InvalidStepError(call.name, messageOf(error)), { stack: "" });
      state.halt(fault);
      throw fault;
    }
  }

  private inTime(work: unknown): unknown {
    const { timeout } = this.call.terms;
    if (timeout === undefined) return work;
    let timer: NodeJS.Timeout;
    const late = new Promise((_resolve, reject) => {
      timer = setTimeout(
        () => {
          const message = `Timed out after ${formatDuration(timeout)}`;
          const error = Object.assign(new Error(message), { name: "TimeoutError", stack: "" });
          reject(error);
          this.abort(error);
        },
        this.from + timeout - monotonic(),
      );
    });
    return Promise.race([work, late]).finally(() => clearTimeout(timer));
  }

  private failed(thrown: unknown): StepTry {
    const { call, tries } = this;
    const { host, opened } = this.state;
    const {
      error,
      permanent = thrown instanceof InvalidStepError,
      ...failure
    } = toFailure(thrown, host.task);
    call.failure = failure;
    const { backoff, retries = backoff && opened.retries } = call.terms;
    const evidence = { error: JSON.stringify(error), errorFields: JSON.stringify(fieldsOf(thrown)) };
    if (permanent || retries === undefined || tries > retries)
      return { ...this.as("failed"), ...evidence, final: permanent || retries !== undefined };
    const dueInMs = failure.retryAfterMs ?? backoffMs(backoff ?? opened.backoff, tries);
    return { ...this.as("retrying"), ...evidence, dueInMs };
  }
}
