// These are published, so they name no module of the engine.
import type { Sql } from "postgres";
import type { FakeStep } from "../features/steps/model/fake-step";
import type { LogLevel } from "../model/jobs/evidence";
import type { TargetResult } from "../model/jobs/fan-out";
import type { Callback, EnqueueOptions, JobContext, TurnRequest } from "../model/jobs/task";

export interface WorldOptions {
  readonly sql?: Sql;
  /** Those that `ctx.step.receive` can take, oldest first. */
  messages?: readonly { key: string; data?: unknown }[];
  /** What stands in for the children of `ctx.step.job`, by task: a function of the payload. It may throw. */
  jobs?: Record<string, (payload: never) => unknown>;
}

export interface WorldRecords {
  /** Its calls of `ctx.send`. */
  sent: { key: string; data: unknown }[];
  /** Those of `ctx.step.job`. */
  children: { task: string; payload: unknown }[];
  /** The statements of its `ctx.step.sql`, if there is no `sql` to run them. They give no rows. */
  statements: { text: string; values: unknown[] }[];
  /** In milliseconds. Neither `ctx.sleep` nor `ctx.step.sleep` waits. */
  sleeps: number[];
}

export interface FakeOptions extends WorldOptions, Partial<Pick<JobContext, "signal" | "actor" | "resumed">> {
  /** Its `timezone` is UTC, and its `scheduledFor` its `dueAt`, unless you give them. */
  delivery?: { id: string; dueAt: string; scheduledFor?: string; timezone?: string };
  job?: Partial<JobContext["job"]>;
  /** What `ctx.results` yields, for a task that follows a fan-out. */
  results?: readonly TargetResult[];
}

/** What a handler has done with its `ctx`, in order. */
export interface Recorded extends WorldRecords {
  enqueued: ({ task: string; payload: unknown } & Omit<EnqueueOptions, "tx">)[];
  logs: { level: LogLevel; message: string }[];
  progress: { percent?: number; message?: string }[];
  events: { name: string; data: unknown }[];
  callbacks: Callback[];
  /** Its calls of `snooze`, `handOff`, `waitFor` and `fanOut`. */
  turns: TurnRequest[];
}

export interface FakeContext extends Recorded {
  ctx: JobContext;
  /** The steps so far, in order of start. */
  steps(): FakeStep[];
}
