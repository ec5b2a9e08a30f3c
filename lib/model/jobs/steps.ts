import type { StandardSchemaV1 } from "@standard-schema/spec";
import type { TransactionSql } from "postgres";
import type { Duration } from "../duration";
import type { BackoffOptions } from "./backoff-options";

type Unstorable =
  | bigint
  | symbol
  | PromiseLike<unknown>
  | ReadonlyMap<unknown, unknown>
  | ReadonlySet<unknown>
  | ((...values: never[]) => unknown);

/** A value as JSON gives it back, which is how a step returns it the first time too. A `Date` becomes a string. */
export type Stored<T> = unknown extends T
  ? T
  : T extends string | number | boolean | null | undefined | void
    ? T
    : T extends { toJSON(): infer Json }
      ? Stored<Json>
      : T extends Unstorable
        ? never
        : T extends readonly (infer Item)[]
          ? number extends T["length"]
            ? Stored<Item>[]
            : { [At in keyof T]: Stored<T[At]> }
          : {
              [Key in keyof T as T[Key] extends (...values: never[]) => unknown ? never : Key]: Stored<
                T[Key]
              >;
            };

/** What a step's function, or its undo, is called with. */
export interface StepInfo {
  /** A UUID for a provider's idempotency header. It changes only once the step is undone, or rerun on purpose. */
  readonly key: string;
  /** Counts this step's tries from 1. */
  readonly attempt: number;
  /** Aborted by the step's `timeout`, and with `ctx.signal`. */
  readonly signal: AbortSignal;
}

export interface RetryOptions {
  /** In place of the task's. The handler sees the error only after the last of them. */
  retries?: number;
  /** The task's by default. A duration alone is the `base`. */
  backoff?: Duration | BackoffOptions;
  /** For each try. */
  timeout?: Duration;
}

export interface UndoOption<Result> {
  /** Runs if the job fails for good after this step has finished. */
  undo?(result: Result, info: StepInfo): unknown;
}

export interface SqlStepOptions<Result> extends RetryOptions {
  /** Runs if the job fails for good after this step has finished, and commits with its own record. */
  undo?(result: Result, tx: TransactionSql, info: StepInfo): unknown;
}

export interface ChildOptions<Result> extends UndoOption<Result> {
  queue?: string;
  priority?: number;
  tags?: Record<string, string | number | boolean>;
}

export type Received<Data = unknown> =
  { data: Data; timedOut?: undefined } | { data?: undefined; timedOut: true };

export type ReceivedAmong<Data = unknown> =
  { key: string; data: Data; timedOut?: undefined } | { key?: undefined; data?: undefined; timedOut: true };

interface ChildTask<Payload, Result, Input> {
  name: string;
  payload?: StandardSchemaV1<Input, Payload>;
  run(payload: Payload, ctx: never): Result | Promise<Result>;
}

/** The queries of an array are awaited, as by `sql.begin`. */
type Answered<T> = T extends readonly PromiseLike<unknown>[] ? { [At in keyof T]: Awaited<T[At]> } : T;

type Own<Result> = Exclude<Result, { request: { call: string } }>;

/** A snooze is not what its job ends with. That of a task which only hands off or fans out is not known. */
type FinalResult<Result> = [Own<Result>] extends [never] ? unknown : Stored<Own<Result>>;

/** A payload may be left out only where `{}`, which stands in for it, would do. */
type ChildArguments<Payload, Result> =
  Record<string, never> extends Payload
    ? [payload?: Payload, options?: ChildOptions<Result>]
    : [payload: Payload, options?: ChildOptions<Result>];

/** `ctx.step`. Each step of a job needs a name of its own, by which a later turn finds its result. */
export interface Steps {
  <T>(
    name: string,
    run: (info: StepInfo) => T | PromiseLike<T>,
    options?: RetryOptions & UndoOption<Stored<T>>,
  ): Promise<Stored<T>>;
  /** Runs in a transaction that also stores the step, so it commits exactly once. */
  sql<T>(
    name: string,
    run: (tx: TransactionSql, info: StepInfo) => T | PromiseLike<T>,
    options?: SqlStepOptions<Stored<Answered<T>>>,
  ): Promise<Stored<Answered<T>>>;
  /** Waits for a duration, or until a time, and holds no worker. */
  sleep(name: string, until: Duration | Date): Promise<void>;
  /** Takes the oldest message with this key, or waits for one. With no `timeout` it waits for ever. */
  receive<Data = unknown>(
    name: string,
    options: { key: string; timeout?: undefined },
  ): Promise<{ data: Data }>;
  receive<Data = unknown>(
    name: string,
    options: { keys: readonly string[]; timeout?: undefined },
  ): Promise<{ key: string; data: Data }>;
  receive<Data = unknown>(
    name: string,
    options: { key: string; timeout?: Duration },
  ): Promise<Received<Data>>;
  receive<Data = unknown>(
    name: string,
    options: { keys: readonly string[]; timeout?: Duration },
  ): Promise<ReceivedAmong<Data>>;
  /** Runs a child job, and gives its result. It throws unless the child completes. */
  job<Payload, Result, Input = Payload>(
    name: string,
    task: ChildTask<Payload, Result, Input>,
    ...rest: ChildArguments<NoInfer<Input>, FinalResult<Result>>
  ): Promise<FinalResult<Result>>;
  job<Result = unknown>(
    name: string,
    task: string,
    payload?: unknown,
    options?: ChildOptions<Result>,
  ): Promise<Result>;
}

/** Which of a job's finished steps its rerun runs again. With neither, only those that were undone. */
export interface RerunSteps {
  /** That step, and those that began after it had ended. */
  fromStep?: string;
  fresh?: boolean;
}
