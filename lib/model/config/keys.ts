import type { StandardSchemaV1 } from "@standard-schema/spec";
import * as z from "zod";
import { isBuiltInTask } from "../jobs/built-in";
import type { HttpOptions, Task } from "../jobs/task";
import { nameSchema, strictObject } from "../validate";
import {
  engineSettingsShape,
  NEEDS_CONCURRENCY_KEY,
  poolSettingsSchema,
  queueSettingsSchema,
  taskSettingsShape,
} from "./settings";

const onlyAsJob: Task["run"] = () => {
  throw new Error("A task with `http` has no handler to call, and runs only as a job of its own");
};

/** @see TaskOptions */
const taskSchema = strictObject({
  ...taskSettingsShape,
  name: nameSchema.refine((name) => !isBuiltInTask(name), 'names that start with "signalbox." are reserved'),
  payload: z
    .custom<StandardSchemaV1>(
      (value) => "~standard" in Object(value),
      "expected a Standard Schema, such as one from zod or valibot",
    )
    .optional(),
  /**
   * The handler, `run(payload, ctx)`. What it returns is the job's result. A task needs either this or `http`.
   * @takes function
   */
  run: z.custom<Task["run"]>((value) => typeof value === "function", "expected a function").optional(),
  // Its feature checks what it holds.
  /**
   * In place of `run`: each job is a signed POST of its payload to a service, in any language.
   * @takes object
   */
  http: z
    .custom<HttpOptions>((value) => typeof value === "object" && value !== null, "expected { url, secret }")
    .optional(),
})
  .refine(({ run, http }) => run ?? http, { path: ["run"], error: "expected a function" })
  .refine(({ run, http }) => !(run && http), {
    path: ["http"],
    error: "cannot go with run. A task has one or the other",
  })
  .refine(({ rateLimit, concurrencyKey }) => !rateLimit?.perKey || concurrencyKey !== undefined, {
    path: ["rateLimit", "perKey"],
    error: NEEDS_CONCURRENCY_KEY,
  })
  .transform(({ run = onlyAsJob, ...task }) => ({ ...task, run, ...(task.http && { io: task.io ?? true }) }));

/** The keys of a config that are no feature's. */
export const engineKeys = {
  ...engineSettingsShape,
  /** The kinds of job, each with its handler, retries, timeout and limits. */
  tasks: z.array(taskSchema).default([]),
  /**
   * Groups of worker processes. You can add your own, and change the built-in ones: `default` (8 workers, and a
   * burst of 2), `coordinator` (2), `lightweight` (0), `io-tasks` (4 of 500 jobs each, and a burst of 1), `async` (1
   * of 1,000 jobs), `foreground` (16), `deliveries` (1 of 256 jobs) and `sql-reports` (4).
   */
  pools: z.record(nameSchema, poolSettingsSchema.partial()).default({}),
  /** Each queue's pool, prefetch and limits. List a queue only to change these. */
  queues: z
    .record(
      nameSchema,
      queueSettingsSchema.partial({ prefetch: true }).extend({
        /**
         * The pool whose workers run its jobs.
         * @default `default`
         */
        pool: nameSchema.optional(),
      }),
    )
    .default({}),
  /**
   * Runs once in each worker, before any job. Put slow start-up work here.
   * @takes function
   */
  setup: z.custom<() => unknown>((value) => typeof value === "function", "expected a function").optional(),
};
