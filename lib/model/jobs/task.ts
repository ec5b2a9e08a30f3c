import type { StandardSchemaV1 } from "@standard-schema/spec";
import type { Sql } from "postgres";
import type { Expect } from "../config/expect";
import type { Duration } from "../duration";
import type { BackoffOptions } from "./backoff-options";
import type { ReadResults } from "./fan-out";
import type { Steps } from "./steps";

export interface EnqueueOptions {
  queue?: string;
  /** Lower runs first. */
  priority?: number;
  runAt?: Date | string;
  /** Makes the job unique among the task's unfinished jobs. */
  key?: string;
  /** `keep` returns the existing job. `replace` updates it, or queues one successor if it has started. */
  keyMode?: "keep" | "replace";
  /**
   * With `key`: the job is due once `wait` has passed with no further enqueue, or `max` after the first, and has the
   * newest payload.
   */
  debounce?: { wait: Duration; max?: Duration };
  /** Names and values to find the job by, up to 20. */
  tags?: Record<string, string | number | boolean>;
  /** A W3C trace context for its attempts' spans to continue, in place of the active span's. */
  traceparent?: string;
  /** The caller's transaction: the job exists only if that commits. */
  tx?: CallerTransaction;
}

/** A postgres.js, Drizzle or node-postgres transaction, or a function that runs SQL with `$1` parameters. */
export type CallerTransaction =
  | ((text: string, values: never[]) => PromiseLike<unknown>)
  | { unsafe: (text: string, values: never[]) => PromiseLike<unknown> }
  | { query: (text: string, values: never[]) => PromiseLike<unknown> }
  | { execute: (query: never) => PromiseLike<unknown> };

export interface Logger {
  (...values: unknown[]): void;
  debug(...values: unknown[]): void;
  info(...values: unknown[]): void;
  warn(...values: unknown[]): void;
  error(...values: unknown[]): void;
}

export interface FanOutOptions {
  /** Any JSON values. A generator keeps a long list out of memory. */
  targets: Iterable<unknown> | AsyncIterable<unknown>;
  stages: readonly (AnyTask | string)[];
  /** The same for every item. */
  input?: unknown;
  /** How many targets may be between their first stage and their last at once. */
  maxParallel?: number;
  /** How many targets may fail before the rest are cancelled: a count, or a share such as `"5%"`. */
  tolerate?: number | `${number}%`;
  /** Enqueued with a `Settled` payload once every target has ended. */
  onSettled?: AnyTask | string;
}

/** What `ctx.callback()` gives. A POST of any JSON to `url` resumes the job, once. */
export interface Callback {
  token: string;
  url: string;
}

export type Resumed<Data = unknown> =
  { data: Data; timedOut?: undefined } | { data?: undefined; timedOut: true };

/** As the handler gave it, unchecked. */
export type TurnRequest =
  | { call: "continueAs"; task: string; forOwner?: string }
  | { call: "handOff"; task: AnyTask | string; payload: unknown }
  | { call: "snooze"; duration: Duration }
  | { call: "waitFor"; callback: Pick<Callback, "token">; options: { timeout: Duration } }
  | { call: "fanOut"; options: FanOutOptions };

export const CONTINUATION = Symbol.for("signalbox.continuation");

export interface Continuation {
  [CONTINUATION]: true;
  request: TurnRequest;
}

export interface JobContext {
  /** `attempt` counts from 1. */
  readonly job: { id: string; attempt: number; task: string; queue: string; rule: string | null };
  /** Aborted by a kill, a timeout or the end of the shutdown grace. */
  readonly signal: AbortSignal;
  /** Opens on first use. A kill frees its locks. In a sync rule it is the write's transaction. */
  readonly sql: Sql;
  /** In a sync rule: whose write it is, if the caller has said. */
  readonly actor?: string;
  /** Set when the job renders a subscription's report. `scheduledFor` is `dueAt`, as it was before a day off moved it. */
  delivery?: { id: string; dueAt: string; scheduledFor: string; timezone: string };
  /** Rejects when `signal` aborts. */
  readonly sleep: (duration: Duration) => Promise<void>;
  readonly log: Logger;
  /** A percentage, a message, or both. */
  readonly progress: (value: number | string, message?: string) => void;
  /** Records an event, tied to this job. It never blocks or throws: what cannot be kept is counted as dropped. */
  readonly track: (name: string, data?: unknown) => void;
  readonly enqueue: <Input>(
    task: AnyTask<Input> | string,
    payload?: NoInfer<Input>,
    options?: EnqueueOptions,
  ) => Promise<string>;
  /** Sends a message to whichever job waits for this key. Call it inside a step, or each turn sends it again. */
  readonly send: (key: string, data?: unknown, options?: Pick<EnqueueOptions, "tx">) => Promise<string>;
  /** Durable steps. One that has finished is not run again by a retry or a rerun, and gives its stored result. */
  readonly step: Steps;

  /** Return it, and the job runs again from the top after this long, with no attempt spent. */
  readonly snooze: (duration: Duration) => Continuation;
  /** Return it to free this worker. The job goes on as `task`, in the `async` pool. */
  readonly handOff: <Input>(task: AnyTask<Input> | string, payload?: NoInfer<Input>) => Continuation;
  /** A URL that resumes this job once. Give it out, then return `waitFor`. */
  readonly callback: () => Promise<Callback>;
  /** Return it to wait with no process. The job then runs again from the top, with `resumed`. */
  readonly waitFor: (callback: Pick<Callback, "token">, options: { timeout: Duration }) => Continuation;
  /** How the last `waitFor` ended. */
  readonly resumed: Resumed | undefined;
  /** Return it to pass each target through the stages. The job holds no worker until they have all ended. */
  readonly fanOut: (options: FanOutOptions) => Continuation;
  /** The targets of a job that has fanned out, read a page at a time. */
  readonly results: ReadResults;
}

/** `Input` is what `enqueue` takes, and `Payload` what the schema makes of it for `run`. */
interface TaskOptions<Payload, Name extends string, Input> {
  name: Name;
  queue?: string;
  priority?: number;
  retries?: number;
  timeout?: Duration;
  /** A duration alone is the `base`. */
  backoff?: Duration | BackoffOptions;
  /** How many may run at once across all nodes; with `concurrencyKey`, for each key. */
  concurrency?: number;
  /** A path into the payload, such as `"tenant.id"`. */
  concurrencyKey?: string;
  /** Starts in any span of `per`, across all nodes. With `perKey`, for each value of `concurrencyKey`. */
  rateLimit?: { max: number; per: Duration; perKey?: boolean };
  /** How often a job of it must complete. If none has, a `did-not-run` finding says why. */
  expect?: Expect;
  /** For a handler that mostly waits, as on a request. Its jobs share a process with hundreds of others. */
  io?: boolean;
  /** For a handler that leaks: a worker that has run it is replaced once it has grown by this many MiB. */
  maxGrowthMb?: number;
  /** Analysts may subscribe to it, and an array that it returns is rows, in the subscription's `format`. */
  report?: boolean;
  /** Runs in the `coordinator` pool, so that a fan-out can start while work items fill the others. */
  coordinator?: boolean;
  /** Runs in the `lightweight` pool while that has workers. */
  lightweight?: boolean;
  payload?: StandardSchemaV1<Input, Payload>;
}

export interface Task<
  Payload = unknown,
  Result = unknown,
  Name extends string = string,
  Input = Payload,
> extends TaskOptions<Payload, Name, Input> {
  run(payload: Payload, ctx: JobContext): Result | Promise<Result>;
  http?: undefined;
}

export interface HttpOptions {
  url: string | { env: string };
  /** A Standard Webhooks secret, `whsec_…`. */
  secret: string | { env: string };
  /** How long a job waits for its callback after a 202: a day by default. */
  callbackTimeout?: Duration;
}

/** A task whose job is a signed POST of its payload, to a service in any language. */
export interface HttpTask<Input = unknown, Name extends string = string> extends TaskOptions<
  unknown,
  Name,
  Input
> {
  http: HttpOptions;
  run?: undefined;
}

// eslint-disable-next-line @typescript-eslint/no-explicit-any -- a task both takes and gives its payload type
export type AnyTask<Input = any> = Task<any, unknown, string, Input> | HttpTask<Input>;
