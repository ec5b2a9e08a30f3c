import * as z from "zod";
import { numberParam, oneOf, pageShape, searchParam } from "../../model/api/common";
import { LIMITS } from "../../model/limits";
import { JOB_STATES } from "../../model/states";
import { strictObject } from "../../model/validate";

const stageViewSchema = z.object({
  task: z.string(),
  running: z.number(),
  /** How many targets have passed and failed this stage, in each band of `bandSize` positions. */
  passed: z.array(z.number()),
  failed: z.array(z.number()),
});
export type StageView = z.infer<typeof stageViewSchema>;

/** List its targets with the filter `{ stage, error }`. */
const targetFailuresSchema = z.object({
  stage: z.number(),
  error: z.string(),
  count: z.number(),
  /** How many of them have not been rerun. */
  open: z.number(),
  /** The item of its first target. */
  jobId: z.string(),
});
export type TargetFailures = z.infer<typeof targetFailuresSchema>;

/** GET /jobs/:id/fan-out. The counts are of targets. */
export const fanOutSchema = z.object({
  state: z.enum(["running", "stopping", "settled"]),
  total: z.number(),
  completed: z.number(),
  failed: z.number(),
  cancelled: z.number(),
  /** How many of the failed have been rerun. */
  rerun: z.number(),
  inFlight: z.number(),
  maxParallel: z.number().nullable(),
  /** As a count. */
  tolerate: z.number().nullable(),
  onSettled: z.string().nullable(),
  followJobId: z.string().nullable(),
  /** It makes a subscription's report, so it is rerun as a whole, with its delivery. */
  reports: z.boolean(),
  /** The job that reran its failed targets. */
  rerunJobId: z.string().nullable(),
  bandSize: z.number(),
  stages: z.array(stageViewSchema),
  /** The largest groups first. `capped`: there are more groups, or more failures than were grouped. */
  failures: z.object({ items: z.array(targetFailuresSchema), capped: z.boolean() }),
});
export type FanOutView = z.infer<typeof fanOutSchema>;

/** GET /jobs/:id/targets. `stage` and `error` match failures. `from` is the position to start at. */
export const targetQuerySchema = strictObject({
  ...pageShape,
  /** Only targets that have ended in this state. */
  state: oneOf(["completed", "failed"]).optional(),
  /** Only targets that failed at this stage, counted from 0. */
  stage: numberParam(0, LIMITS.fanOutStages - 1).optional(),
  /** Only targets that failed with this error. */
  error: searchParam.optional(),
  /** The position in the list of targets to start at. */
  from: numberParam(0, LIMITS.fanOutItems).default(0),
});
export type TargetQuery = z.output<typeof targetQuerySchema>;

export const targetViewSchema = z.object({
  position: z.number(),
  /** A string as it is, and any other value as JSON, ending in "…" when cut. */
  label: z.string(),
  state: z.enum(["pending", "completed", "failed", "cancelled"]),
  /** In a rerun, the stages before this one were passed in an earlier job. */
  firstStage: z.number(),
  /** One to each stage; null where there is no work item. */
  items: z.array(
    z.object({ jobId: z.string(), state: z.enum(JOB_STATES), error: z.string().nullable() }).nullable(),
  ),
});
export type TargetView = z.infer<typeof targetViewSchema>;

/** POST /jobs/:id/rerun-failed. With `cancelled`, targets that were cancelled go on too. */
export const rerunTargetsSchema = strictObject({
  /** Also carries on with the targets that were cancelled. */
  cancelled: z.boolean({ error: "expected true or false" }).default(false),
});
