import * as z from "zod";
import {
  booleanParam,
  budgetParam,
  countSchema,
  listParam,
  oneOf,
  pageShape,
  searchParam,
  timeSchema,
} from "../../../model/api/common";
import { expectedSchema } from "../../../model/api/expected";
import { progressSchema } from "../../../model/jobs/evidence";
import { waitingForSchema } from "../../../model/jobs/job";
import { jobRequestSchema } from "../../../model/jobs/job-request";
import type { RerunSteps } from "../../../model/jobs/steps";
import { tagParam } from "../../../model/jobs/tags";
import { LIMITS } from "../../../model/limits";
import { JOB_STATES } from "../../../model/states";
import { idSchema, instantSchema, nameSchema, prioritySchema, strictObject } from "../../../model/validate";

export const jobFilterShape = {
  /** Only jobs in any of these states: `state=failed,killed`. */
  state: listParam(oneOf(JOB_STATES))
    .refine((states) => states.length > 0, "cannot be empty")
    .optional(),
  /** Only jobs of this task. */
  task: nameSchema.optional(),
  /** Only jobs in this queue. */
  queue: nameSchema.optional(),
  /** Only jobs of this rule. */
  rule: nameSchema.optional(),
  /** Only jobs on this node. */
  node: nameSchema.optional(),
  /** Only the work items and children of the job with this id. */
  parent: idSchema.optional(),
  /** Only jobs that finished at or after this time. A live job counts by when it was enqueued. */
  from: instantSchema.optional(),
  /** Only those before this time. */
  to: instantSchema.optional(),
  /** An id, or text in the name, task, key, error or payload. Case and the white space around it are ignored. */
  q: searchParam.optional(),
  /** Only jobs with exactly this tag: `tag=order:77123`. */
  tag: tagParam.optional(),
  /** Only jobs with these ids. */
  ids: listParam(idSchema).optional(),
  /** Only the jobs of one failure group, by its `message`. */
  error: searchParam.optional(),
  /** Only jobs whose error names this step. `send-#` matches `send-1`, `send-2` and so on. */
  step: nameSchema.optional(),
  /** Only finished jobs that have been rerun, or with false those that have not. */
  rerun: booleanParam.optional(),
};
export const jobFilterSchema = strictObject(jobFilterShape);
export type JobFilter = z.output<typeof jobFilterSchema>;

/**
 * - `newest`: by id, live and finished alike.
 * - `due`: live jobs, the earliest due first (Triggers).
 * - `finished`: finished jobs, the latest first (History).
 */
const JOB_ORDERS = ["newest", "due", "finished"] as const;
export type JobOrder = (typeof JOB_ORDERS)[number];

/** GET /jobs. A search reads a bounded stretch per request, so its page may be short and still have a cursor. */
export const jobListQuerySchema = strictObject({
  ...jobFilterShape,
  ...pageShape,
  /** `due` lists live jobs, the earliest first. `finished` lists finished ones, the latest first. */
  order: oneOf(JOB_ORDERS).default("newest"),
  /**
   * How long the search may read before it replies with what it has.
   * @default `2s`
   */
  budget: budgetParam.optional(),
});
export type JobListQuery = z.output<typeof jobListQuerySchema>;

export const jobSummarySchema = z.object({
  id: z.string(),
  /** What the console calls it, such as its task's name or `ASYNC: <rule>`. */
  name: z.string(),
  task: z.string(),
  queue: z.string(),
  state: z.enum(JOB_STATES),
  priority: z.number(),
  /** How many attempts have ended. Those that do not use a retry are left out. */
  attemptCount: z.number(),
  /** When it was enqueued. */
  createdAt: timeSchema,
  /** When it is due, or was. */
  runAt: timeSchema,
  startedAt: timeSchema.nullable(),
  finishedAt: timeSchema.nullable(),
  node: z.string().nullable(),
  worker: z.string().nullable(),
  /** The rule that enqueued it. */
  rule: z.string().nullable(),
  /** The delivery that it renders or sends. */
  deliveryId: z.string().nullable(),
  /** The job whose work item or child it is. */
  parentId: z.string().nullable(),
  /** The key that makes it unique among its task's unfinished jobs. */
  key: z.string().nullable(),
  tags: z.record(z.string(), z.string()),
  /** The job that it is a rerun of. */
  rerunOf: z.string().nullable(),
  /** Its latest rerun. */
  rerunId: z.string().nullable(),
  /** Who killed or cancelled it. On a live job, the request is under way. */
  stopBy: z.string().nullable(),
  progress: progressSchema.nullable(),
  /** The start of the payload's JSON text, ending in "…" when cut. */
  payloadPreview: z.string(),
  /** With the message cut to 200 characters. */
  error: z.object({ name: z.string(), message: z.string(), step: z.string().optional() }).nullable(),
  /** Why it has not started, if it waits. */
  waitingFor: waitingForSchema.nullable(),
});
export type JobSummary = z.infer<typeof jobSummarySchema>;

/** GET /jobs/search-index. Ids stand in for jobs, of which there are fewer where some have expired. */
export const searchIndexSchema = z.object({
  /** From the oldest job's to the newest's. */
  ids: z.number(),
  /** The newest of them, which a search reads one by one. */
  unindexed: z.number(),
});

/** GET /jobs/counts takes the list's filters. A state that they exclude counts 0. */
export const jobCountsSchema = z.object({
  total: countSchema,
  states: z.record(z.enum(JOB_STATES), countSchema),
});
export type JobCounts = z.infer<typeof jobCountsSchema>;

/** List or rerun a group's jobs with the filter `{ state: "failed", task, step, error: message }`. */
const failureGroupSchema = z.object({
  task: z.string(),
  name: z.string(),
  message: z.string(),
  /** The step that failed. With `manySteps` their names differ in a number, and this has `#` in its place. */
  step: z.string().nullable(),
  manySteps: z.boolean(),
  count: z.number(),
  /** How many of them a rerun of the group would run now. */
  open: z.number(),
  /** Why it would skip others that have not been rerun, if it would. */
  unfit: z.string().nullable(),
  firstAt: timeSchema,
  lastAt: timeSchema,
  lastJobId: z.string(),
});
export type FailureGroup = z.infer<typeof failureGroupSchema>;

/** GET /jobs/failures takes the list's filters. `capped`: only the latest failures were grouped. */
export const failureGroupsSchema = z.object({ items: z.array(failureGroupSchema), capped: z.boolean() });
export type FailureGroups = z.infer<typeof failureGroupsSchema>;

/** The reply to POST /jobs/:id/rerun and /rerun-failed: the job to follow. */
export const jobIdSchema = z.object({ id: z.string() });
export type JobId = z.infer<typeof jobIdSchema>;

/** The reply to POST /jobs. If no job was added, `id` has the key: it was `replaced`, or the payload was not stored. */
export const enqueuedSchema = jobIdSchema.extend({ added: z.boolean(), replaced: z.boolean() });
export type Enqueued = z.infer<typeof enqueuedSchema>;

const rerunStepsShape = {
  /**
   * Also runs this step again, and all that began after it had ended. By default, only the steps that did not finish
   * or were undone run again.
   */
  fromStep: nameSchema.optional(),
  /** Runs every step again. */
  fresh: booleanParam.optional(),
};
const isOneChoice = ({ fromStep, fresh }: RerunSteps): boolean => fromStep === undefined || !fresh;
const NOT_BOTH = { path: ["fresh"], error: "runs every step again, so it cannot go with fromStep" };

/** The query of GET /jobs/:id/rerun. */
export const rerunStepsSchema = strictObject(rerunStepsShape).refine(isOneChoice, NOT_BOTH);

/** The first 100 names, in order of start. */
const someStepsSchema = z.object({ count: z.number(), names: z.array(z.string()) });

/** GET /jobs/:id/rerun: what a rerun would do now, or why it would be refused. */
export const rerunPreviewSchema = z.object({
  possible: z.boolean(),
  message: z.string(),
  /** Of a job with steps: those that the rerun would keep, those that it would run again, and the rest of `message`. */
  steps: z.object({ kept: someStepsSchema, again: someStepsSchema, note: z.string() }).optional(),
});
export type RerunPreview = z.infer<typeof rerunPreviewSchema>;

/** POST /jobs/batch. POST /jobs takes one such job. */
export const jobBatchSchema = strictObject({
  // The length is checked first, so that an oversized batch is refused before its jobs are read.
  /** Up to 10,000 jobs. */
  jobs: z
    .array(z.unknown(), { error: "expected an array of jobs" })
    .max(LIMITS.batchJobs, `holds more than the limit of ${LIMITS.batchJobs} jobs in a batch`)
    .pipe(z.array(jobRequestSchema)),
});

/** Those that were neither `added` nor `replaced` met an unfinished job with their key, and were not stored. */
export const jobIdsSchema = z.object({ ids: z.array(z.string()), added: z.number(), replaced: z.number() });
export type JobIds = z.infer<typeof jobIdsSchema>;

/**
 * The reply to POST /jobs/:id/kill, /cancel and /run-now, and to PATCH /jobs/:id. A kill whose node has not
 * answered yet is stored all the same, and replies 202 with the job's present state.
 */
export const jobStateSchema = z.object({
  id: z.string(),
  state: z.enum(JOB_STATES),
  /** Running work items and children of steps that were killed with it, if any were. */
  workItems: z.number().optional(),
});
export type JobStateReply = z.infer<typeof jobStateSchema>;

/** POST /jobs/:id/rerun. Where `payload` still holds the redaction marker, the stored value is kept. */
export const jobRerunSchema = strictObject({
  /** A payload in place of the job's own. */
  payload: z.unknown().optional(),
  ...rerunStepsShape,
}).refine(isOneChoice, NOT_BOTH);

/** POST /jobs/:id/kill and /cancel. With `undo`, the steps that it and its children have finished are undone. */
export const jobStopSchema = strictObject({
  /** Also undoes the steps that the job has finished. */
  undo: booleanParam.optional(),
});

/** The `options` of a bulk action on jobs: `undo` for a kill or a cancel, and the others for a rerun. */
export const jobBulkOptionsSchema = strictObject({ ...jobStopSchema.shape, ...rerunStepsShape }).refine(
  isOneChoice,
  NOT_BOTH,
);
export type JobBulkOptions = z.output<typeof jobBulkOptionsSchema>;

/** PATCH /jobs/:id */
export const jobPatchSchema = strictObject({
  /** The new priority. Lower runs first. */
  priority: prioritySchema,
  /** The `priority` that you read. If it has changed since, the reply is 409. */
  expected: expectedSchema(["priority"]),
});

/** The reply to POST /callbacks/:token. `resumed` is false if the job has not parked yet, and the data is kept for it. */
export const callbackReplySchema = z.object({ jobId: z.string(), resumed: z.boolean() });
