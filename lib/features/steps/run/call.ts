import type { TransactionSql } from "postgres";
import type { Backoff } from "../../../model/config/settings";
import type { StepInfo } from "../../../model/jobs/steps";
import type { StepRecord, WaitTerms } from "../model/journal";
import type { StepKind } from "../model/step";
import { rebuildError } from "./step-errors";
import { StepPromise } from "./step-promise";

export type Body = { code: unknown } & (
  | { inTransaction: false; run(info: StepInfo): unknown }
  | { inTransaction: true; run(tx: TransactionSql, info: StepInfo): unknown }
);

/** What a handler has passed to `ctx.step`. None of it has been checked. */
export interface Asked {
  name: string;
  kind: StepKind;
  options: unknown;
  body?: Body;
  until?: unknown;
  /** The payload is JSON text, or the error that says why it cannot be. */
  child?: { task: unknown; payload: string | Error };
  /** In place of its job's. */
  seed?: string | null;
}

/** Its options, once they are checked. */
export interface Terms extends WaitTerms {
  retries?: number;
  backoff?: Backoff;
  timeout?: number;
  undo?: (...values: unknown[]) => unknown;
}

export function valueOf({ result }: Pick<StepRecord, "result">): unknown {
  return result === null ? undefined : JSON.parse(result);
}

/** One step, as one run of the handler has come to it. */
export class Call {
  readonly promise: StepPromise<unknown>;
  terms: Terms = {};
  position = 0;
  beganAfter = 0;
  /** On the monotonic clock, while it waits. */
  dueAt = Infinity;
  /** Of the try that is running. */
  abort: ((reason: unknown) => void) | undefined;
  /** Of its last try in this turn, if that has failed. */
  failure: { retryAfterMs?: number; cutOff?: boolean } | undefined;
  /** The handler had returned before it started. */
  isLeftBehind = false;
  private resolve!: (value: unknown) => void;
  private reject!: (error: unknown) => void;

  constructor(
    readonly asked: Asked,
    onTaken: () => void,
  ) {
    this.promise = new StepPromise((resolve, reject) => Object.assign(this, { resolve, reject }));
    this.promise.onTaken = onTaken;
  }

  get name(): string {
    return this.asked.name;
  }

  /** Whether the handler has gone on without it. */
  get isLost(): boolean {
    const { interest } = this.promise;
    return interest === "lost" || interest === "orphaned";
  }

  /** Whether its ending is of no use to the handler, so that the job must see to it. */
  get isUnheard(): boolean {
    return this.isLeftBehind || this.promise.interest === "none";
  }

  get placed(): Pick<StepRecord, "name" | "kind" | "position" | "beganAfter" | "hasUndo"> {
    const { name, position, beganAfter } = this;
    return { name, kind: this.asked.kind, position, beganAfter, hasUndo: this.terms.undo !== undefined };
  }

  /** Gives the handler the stored ending, so the first time is like every replay. */
  end(record: StepRecord): void {
    if (record.state !== "completed") return this.fail(rebuildError(record));
    this.promise.aboutToSettle();
    this.resolve(valueOf(record));
  }

  fail(error: unknown): void {
    this.promise.aboutToSettle();
    this.reject(error);
  }
}
