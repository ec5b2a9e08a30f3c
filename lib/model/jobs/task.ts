import type { StandardSchemaV1 } from "@standard-schema/spec";
import type { Sql } from "postgres";
import type { Expect } from "../config/expect";
import type { Duration } from "../duration";
import type { BackoffOptions } from "./backoff-options";
import type { ReadResults } from "./fan-out";
import type { Steps } from "./steps";

export interface EnqueueOptions {
  /**
   * The job's queue.
   * @default the task's
   */
  queue?: string;
  /**
   * Lower runs first.
   * @default the task's
   */
  priority?: number;
  /**
   * When the job is due.
   * @default now
   */
  runAt?: Date | string;
  /**
   * Makes the job unique among the task's unfinished jobs. If one has the key, no job is added, and you get that
   * job's id.
   */
  key?: string;
  /**
   * What to do if a job has the key. `keep` leaves it as it is. `replace` updates its payload and `runAt`, or queues
   * one successor if it has started.
   * @default `keep`
   */
  keyMode?: "keep" | "replace";
  /**
   * With `key`, runs one job for a burst of enqueues, with the newest payload. It is due once `wait` has passed with
   * no further enqueue, or `max` after the first.
   */
  debounce?: { wait: Duration; max?: Duration };
  /**
   * Names and values to find the job by, up to 20. A name has up to 64 characters and no colon, and a value up to
   * 200.
   * @takes object
   */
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
  /** Identifies the task. Names that start with `signalbox.` are reserved. */
  name: Name;
  /** The queue of its jobs. A queue that the config does not list has the default settings. */
  queue?: string;
  /** The priority of its jobs. Lower runs first. */
  priority?: number;
  /** How many times a failed job is tried again. 3 retries make four attempts. */
  retries?: number;
  /** How long an attempt may run. It is then ended as by a kill, keeps its stack, and uses a retry. */
  timeout?: Duration;
  /**
   * The waits between retries. A duration alone sets `base`. Jitter adds up to a quarter, within `max`.
   * @takes duration or object
   */
  backoff?: Duration | BackoffOptions;
  /**
   * How many of its jobs may run at once, across all nodes. With `concurrencyKey`, the limit is for each key.
   * @default no limit
   */
  concurrency?: number;
  /**
   * A path into the payload, such as `"tenant.id"`. Its values take turns, and `concurrency` applies to each. With
   * `concurrency: 1`, the jobs of a key run in order of enqueue.
   */
  concurrencyKey?: string;
  /**
   * How many of its jobs may start in a span of time, across all nodes. Retries count too.
   * @default no limit
   */
  rateLimit?: { max: number; per: Duration; perKey?: boolean };
  /** How often a job of it must complete. If none has, a `did-not-run` finding says why. */
  expect?: Expect;
  /**
   * Set it for a handler that mostly waits, as on a request. Its jobs share a process with hundreds of others.
   * @default `false`, or `true` with `http`
   */
  io?: boolean;
  /**
   * Contains a memory leak. A worker that has run the task is replaced between jobs, once it has grown by this many
   * MiB.
   */
  maxGrowthMb?: number;
  /**
   * Lets analysts subscribe to the task. An array that it returns is sent as rows, in the subscription's `format`.
   */
  report?: boolean;
  /** Runs it in the `coordinator` pool, so that a fan-out can start while work items fill the other pools. */
  coordinator?: boolean;
  /** Runs it in the `lightweight` pool. While that has no workers, it runs in its queue's pool. */
  lightweight?: boolean;
  /**
   * Checks each payload, and `run` gets its output. Any Standard Schema works, such as one from zod or valibot.
   * @takes schema
   */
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
  /**
   * Where each job is posted. Any host is allowed. `HTTP_PROXY`, `HTTPS_PROXY` and `NO_PROXY` apply.
   * @takes string or `{ env }`
   */
  url: string | { env: string };
  /**
   * Signs the requests. It is a Standard Webhooks secret: `whsec_`, then 24 to 64 bytes in base64.
   * @takes string or `{ env }`
   */
  secret: string | { env: string };
  /**
   * How long a job waits for its callback after a 202.
   * @default `1d`
   */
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
