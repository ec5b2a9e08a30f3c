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

const taskSchema = strictObject({
  ...taskSettingsShape,
  name: nameSchema.refine((name) => !isBuiltInTask(name), 'names that start with "signalbox." are reserved'),
  payload: z
    .custom<StandardSchemaV1>(
      (value) => "~standard" in Object(value),
      "expected a Standard Schema, such as one from zod or valibot",
    )
    .optional(),
  run: z.custom<Task["run"]>((value) => typeof value === "function", "expected a function").optional(),
  // Its feature checks what it holds.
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
  tasks: z.array(taskSchema).default([]),
  pools: z.record(nameSchema, poolSettingsSchema.partial()).default({}),
  queues: z
    .record(
      nameSchema,
      queueSettingsSchema.partial({ prefetch: true }).extend({ pool: nameSchema.optional() }),
    )
    .default({}),
  setup: z.custom<() => unknown>((value) => typeof value === "function", "expected a function").optional(),
};
