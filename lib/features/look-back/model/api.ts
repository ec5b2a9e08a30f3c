import * as z from "zod";
import { oneOf, timeSchema } from "../../../model/api/common";
import { instantSchema, nameSchema, strictObject } from "../../../model/validate";
import { FINDING_KINDS, SEVERITIES } from "../../findings/model/api";
import { rangeParam, seriesPointSchema } from "./series";

export const LONGEST_LOOK_BACK = "400d";
export const DEFAULT_LOOK_BACK = "1h";

const rangeShape = {
  /** The start of the range. With neither this nor `range`, the range is an hour. */
  from: instantSchema.optional(),
  /**
   * The end of the range.
   * @default now
   */
  to: instantSchema.optional(),
  /** In place of `from`: how far back from `to` the range starts. */
  range: rangeParam("10s", LONGEST_LOOK_BACK).optional(),
};

export const rangeQuerySchema = strictObject(rangeShape);
export type RangeQuery = z.output<typeof rangeQuerySchema>;

/** Without `queue`, all queues together. */
export const lookBackQuerySchema = strictObject({
  ...rangeShape,
  /**
   * Only this queue.
   * @default all together
   */
  queue: nameSchema.optional(),
});
export type LookBackQuery = z.output<typeof lookBackQuerySchema>;

/** GET /look-back/jobs. `about` is the figure whose jobs are wanted. */
export const rangeJobsQuerySchema = strictObject({
  /** The start of the range. */
  from: instantSchema,
  /** The end of the range. */
  to: instantSchema,
  /** Only jobs in this queue. */
  queue: nameSchema.optional(),
  /** The task whose jobs you want. */
  task: nameSchema.optional(),
  /** The rule whose jobs you want. */
  rule: nameSchema.optional(),
  /** The figure that the jobs should explain. */
  about: oneOf(["workers", "attempts", "failures"]).default("attempts"),
});
export type RangeJobsQuery = z.output<typeof rangeJobsQuerySchema>;

/** The page of the console that lists them now, from its root. Null if none is kept. */
export const rangeJobsSchema = z.object({ href: z.string().nullable() });
export type RangeJobs = z.infer<typeof rangeJobsSchema>;

/** Null where no attempt ended. */
export const percentilesSchema = z.object({
  p50Ms: z.number().nullable(),
  p95Ms: z.number().nullable(),
  p99Ms: z.number().nullable(),
});
export type Percentiles = z.infer<typeof percentilesSchema>;

const attemptsShape = {
  completed: z.number(),
  /** Failures and timeouts, whether retried or not. */
  failed: z.number(),
  killed: z.number(),
  /** From due to started. */
  wait: percentilesSchema,
  duration: percentilesSchema,
};

export const taskFiguresSchema = z.object({
  task: z.string(),
  ...attemptsShape,
  perMinute: z.number(),
  /** The share of its attempts that failed, from 0 to 1; null if none ended. */
  failureRate: z.number().nullable(),
  heldMs: z.number(),
});
export type TaskFigures = z.infer<typeof taskFiguresSchema>;

const workerHolderSchema = z.object({
  /** Null for all that is not ranked. */
  task: z.string().nullable(),
  rule: z.string().nullable(),
  heldMs: z.number(),
  /** Of all the worker time in the range, from 0 to 1. */
  share: z.number(),
  /** The most workers that it held over one second, whatever the step. Null for all that is not ranked. */
  peak: z.number().nullable(),
  /** The mean number of workers that it held at each step. */
  workers: z.array(z.number()),
});
export type WorkerHolder = z.infer<typeof workerHolderSchema>;

/** The range that was asked for, widened to whole steps. */
export const stepsShape = { from: timeSchema, to: timeSchema, stepMs: z.number() };

/** GET /look-back. `holders` and `tasks` have the most worker time first. */
export const lookBackSchema = z.object({
  ...stepsShape,
  points: z.array(seriesPointSchema),
  holders: z.array(workerHolderSchema),
  tasks: z.array(taskFiguresSchema),
});
export type LookBack = z.infer<typeof lookBackSchema>;

/** GET /look-back/tasks/:name */
export const taskTrendSchema = z.object({
  ...stepsShape,
  points: z.array(z.object({ at: timeSchema, ...attemptsShape, workers: z.number() })),
});
export type TaskTrend = z.infer<typeof taskTrendSchema>;

const markerShape = { id: z.string(), at: timeSchema };

const markerSchema = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("finding"),
    ...markerShape,
    closedAt: timeSchema.nullable(),
    kind: z.enum(FINDING_KINDS),
    severity: z.enum(SEVERITIES),
    summary: z.string(),
  }),
  z.object({ type: z.literal("deploy"), ...markerShape, codeVersion: z.string(), release: z.string() }),
  z.object({
    type: z.literal("action"),
    ...markerShape,
    actor: z.string(),
    action: z.string(),
    target: z.string().nullable(),
    /** Of a target that is an id. */
    name: z.string().optional(),
  }),
]);
export type Marker = z.infer<typeof markerSchema>;

/** GET /look-back/markers, oldest first. With `capped`, a type had more than fit, and its latest are given. */
export const markersSchema = z.object({ items: z.array(markerSchema), capped: z.boolean() });
export type Markers = z.infer<typeof markersSchema>;
