import type { UpsertInput } from "../features/subscriptions/model/input";
import type { Row, WriteInput, Written } from "../features/sync-rules/model/write";
import type { Duration } from "../model/duration";
import type { ReadResults } from "../model/jobs/fan-out";
import type { Job } from "../model/jobs/job";
import type { EnqueueOptions } from "../model/jobs/task";
import type { TaskToEnqueue } from "../model/jobs/task-to-enqueue";
import type { Operator, OperatorOptions } from "./operator/types";

export interface ClientOptions {
  /** `DATABASE_URL` by default, or else the project's local database. */
  databaseUrl?: string;
  /** The most that it opens: 4 by default. */
  connections?: number;
}

/** The part of a config's type that a client reads. */
export interface TaskList {
  tasks?: readonly TaskToEnqueue[];
}

/** What `enqueue` takes for a task: its schema's input, or else what its handler takes. */
export type PayloadOf<T> =
  T extends TaskToEnqueue<infer Input> ? (0 extends 1 & Input ? unknown : Input) : unknown;

type TaskOf<Config extends TaskList> = NonNullable<Config["tasks"]>[number];
type PayloadByName<Config extends TaskList, Name> = string extends TaskOf<Config>["name"]
  ? unknown
  : PayloadOf<Extract<TaskOf<Config>, { name: Name }>>;

/** A payload may be left out only where `{}`, which stands in for it, would do. */
type PayloadAndOptions<Payload> =
  Record<string, never> extends Payload
    ? [payload?: Payload, options?: EnqueueOptions]
    : [payload: Payload, options?: EnqueueOptions];

type PayloadFor<Config extends TaskList, T> = T extends string ? PayloadByName<Config, T> : PayloadOf<T>;
type TaskOrName<Config extends TaskList> = TaskToEnqueue | TaskOf<Config>["name"];

type BatchJob<Config extends TaskList, T> = Omit<EnqueueOptions, "tx"> & {
  task: T;
  payload?: NoInfer<PayloadFor<Config, T>>;
};

export interface Client<Config extends TaskList = TaskList> {
  /** Returns the job's id. */
  enqueue<T extends TaskOrName<Config>>(
    task: T,
    ...rest: PayloadAndOptions<PayloadFor<Config, T>>
  ): Promise<string>;
  /** Stores all or none, and returns their ids in order. */
  enqueueMany<Tasks extends readonly TaskOrName<Config>[] | []>(
    jobs: { readonly [I in keyof Tasks]: BatchJob<Config, Tasks[I]> },
    options?: Pick<EnqueueOptions, "tx">,
  ): Promise<string[]>;
  /** Sends a message to whichever job waits for this key, and returns its id. One that comes early is kept. */
  send(key: string, data?: unknown, options?: Pick<EnqueueOptions, "tx">): Promise<string>;
  /** Writes one row, with its table's sync rules. Throws a `WriteError` unless it is known to have committed. */
  write<Record = Row>(write: WriteInput): Promise<Written<Record>>;
  /** Null if there is none, or it has passed retention. */
  getJob(id: string): Promise<Job | null>;
  /** Throws if the job has started or finished. */
  cancel(id: string): Promise<void>;
  /** Waits for the job to finish. Throws a `JobFailedError` unless it completes. */
  result<Result = unknown>(id: string, options?: { timeout?: Duration }): Promise<Result>;
  /** The targets of a job that has fanned out, read a page at a time. */
  results: ReadResults;
  subscriptions: {
    /** Creates a subscription, or updates the one of that name, and returns its id. */
    upsert(subscription: UpsertInput): Promise<string>;
    /** Returns whether there was one. Its past deliveries stay. */
    remove(name: string): Promise<boolean>;
  };
  /** Lists, kills, reruns and pauses in the name of `actor`. It costs nothing, so make one for each request. */
  operator(options: OperatorOptions): Operator;
  /** Buffers an event. It never blocks or throws: what cannot be kept is counted as dropped. */
  track(name: string, data?: unknown): void;
  /** Resolves once the events tracked so far are in the database. Throws if any since the last flush was dropped. */
  flush(): Promise<void>;
  /** Flushes events first. */
  close(): Promise<void>;
}
