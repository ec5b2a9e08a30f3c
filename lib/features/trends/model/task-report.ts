import * as z from "zod";
import { timeSchema } from "../../../model/api/common";
import { percentilesSchema, stepsShape, taskFiguresSchema } from "../../look-back/model/api";
import { taskSchema } from "../../queues/model/tasks";

export const TIME_KINDS = ["cpu", "sql", "http", "other"] as const;

/** A part of the time that a task's attempts took. The shares of a task add up to 1. */
const timeSpentSchema = z.object({
  kind: z.enum(TIME_KINDS),
  /** A statement without its literals, a host, or a few words. */
  name: z.string(),
  share: z.number(),
  /** In an average attempt. */
  meanMs: z.number(),
});
export type TimeSpent = z.infer<typeof timeSpentSchema>;

/** How a task's attempts went over some span. */
const runsSchema = z.object({
  attempts: z.number(),
  /** From 0 to 1. */
  failureRate: z.number(),
  duration: percentilesSchema,
  /** The largest first. Empty if none of the attempts was measured. */
  timeSpent: z.array(timeSpentSchema),
});
export type Runs = z.infer<typeof runsSchema>;

const releaseRunsSchema = runsSchema.extend({ release: z.string(), from: timeSchema, to: timeSchema });
export type ReleaseRuns = z.infer<typeof releaseRunsSchema>;

/** The latest failed attempts, retried or not, whose errors differ only in numbers. */
const errorGroupSchema = z.object({
  name: z.string(),
  message: z.string(),
  count: z.number(),
  /** The steps in which the latest few were thrown, with `#` for a number and `…` for a value of the payload. */
  steps: z.array(z.string()),
  /** These two are of the latest. */
  jobId: z.string(),
  at: timeSchema,
});

const memorySchema = z.object({
  /** What a job leaves behind in its worker. Null while no worker that runs the task has grown enough to tell. */
  perJobBytes: z.number().nullable(),
  /** The live workers that have run it of late, the largest first. */
  workers: z.array(z.object({ node: z.string(), worker: z.string(), memoryBytes: z.number() })),
});

/** What enqueues a task. `direct` is the rest: applications, other tasks and operators. */
const sourceSchema = z.object({
  kind: z.enum(["rule", "schedule", "subscriptions", "direct"]),
  name: z.string(),
  /** A schedule's cron line, a rule's table, or how many subscriptions there are. */
  detail: z.string().nullable(),
  /** In the range. Null where they are not counted apart. */
  attempts: z.number().nullable(),
  href: z.string().nullable(),
});
export type TaskSource = z.infer<typeof sourceSchema>;

/** GET /tasks/:name. Its figures are over the range that was asked for. GET /look-back/tasks/:name has them by step. */
export const taskReportSchema = z.object({
  ...taskSchema.shape,
  ...stepsShape,
  ...taskFiguresSchema.omit({ task: true }).shape,
  timeSpent: runsSchema.shape.timeSpent,
  /** What `slower-than-usual` compares with. Null until enough runs are older than `findings.usualAfter`. */
  usual: runsSchema.nullable(),
  errors: z.array(errorGroupSchema),
  memory: memorySchema,
  /** The latest ten that have run it, the latest first, each over its whole time. */
  releases: z.array(releaseRunsSchema),
  sources: z.array(sourceSchema),
  /** The open findings that are about it, or that explain its trouble. */
  findingIds: z.array(z.string()),
});
export type TaskReport = z.infer<typeof taskReportSchema>;
