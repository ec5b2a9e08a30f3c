import * as z from "zod";
import { timeSchema } from "../../../model/api/common";
import type { Frame, JobError, LogLine, Progress, Stack } from "../../../model/jobs/evidence";
import type { Attempt, Job, WaitingFor } from "../../../model/jobs/job";
import { LATE_FAULTS, type LateFault, type LateFaultKind } from "../../../model/jobs/late-fault";
import { ATTEMPT_OUTCOMES, JOB_STATES, WAIT_REASONS } from "../../../model/states";

// The library exports these types, and their own files explain the fields.

const errorShape = {
  name: z.string(),
  message: z.string(),
  stack: z.string().optional(),
  code: z.string().optional(),
};

const innerErrorSchema = z
  .looseObject(errorShape)
  .describe("It may have a `cause`, `errors` and `omitted` of its own.");

export const jobErrorSchema: z.ZodType<JobError> = z.object({
  ...errorShape,
  cause: innerErrorSchema.optional(),
  errors: z.array(innerErrorSchema).optional(),
  omitted: z.number().optional(),
});

const lateFaultSchema: z.ZodType<LateFault> = z.object({
  kind: z.enum(Object.keys(LATE_FAULTS) as LateFaultKind[]),
  attempt: z.number(),
  node: z.string(),
  worker: z.string(),
  at: timeSchema,
  error: jobErrorSchema,
});

export const frameSchema: z.ZodType<Frame> = z.object({
  function: z.string(),
  file: z.string(),
  line: z.number(),
  column: z.number(),
  user: z.boolean(),
});

/** GET /jobs/:id/stack */
export const stackSchema: z.ZodType<Stack> = z.object({
  mode: z.enum(["spinning", "awaiting", "blocked", "unknown"]),
  frames: z.array(frameSchema),
  source: z
    .object({ file: z.string(), line: z.number(), firstLine: z.number(), lines: z.array(z.string()) })
    .nullable(),
  note: z.string().optional(),
  takenAt: timeSchema,
});

const logLineSchema: z.ZodType<LogLine> = z.object({
  at: timeSchema,
  level: z.enum(["debug", "info", "warn", "error"]),
  message: z.string(),
  cut: z.number().optional(),
});

export const progressSchema: z.ZodType<Progress> = z.object({
  percent: z.number().nullable(),
  message: z.string().nullable(),
  at: timeSchema,
});

export const waitCauseSchema: z.ZodType<WaitingFor["cause"]> = z
  .object({ kind: z.enum(["queue", "task", "pool", "rule", "node", "job", "engine"]), name: z.string() })
  .nullable();

export const waitingForSchema: z.ZodType<WaitingFor> = z.object({
  reason: z.enum(WAIT_REASONS),
  message: z.string(),
  cause: waitCauseSchema,
});

export const attemptSchema: z.ZodType<Attempt> = z.object({
  number: z.number(),
  task: z.string(),
  node: z.string(),
  worker: z.string().nullable(),
  startedAt: timeSchema,
  finishedAt: timeSchema.nullable(),
  outcome: z.enum(ATTEMPT_OUTCOMES).nullable(),
  error: jobErrorSchema.nullable(),
  stack: stackSchema.nullable(),
  frames: z.array(frameSchema).nullable(),
  logs: z.array(logLineSchema),
});

/** GET /jobs/:id */
export const jobSchema: z.ZodType<Job> = z.object({
  id: z.string(),
  name: z.string(),
  task: z.string(),
  step: z.string().nullable(),
  queue: z.string(),
  state: z.enum(JOB_STATES),
  priority: z.number(),
  key: z.string().nullable(),
  rule: z.string().nullable(),
  deliveryId: z.string().nullable(),
  parentId: z.string().nullable(),
  rerunOf: z.string().nullable(),
  rerunId: z.string().nullable(),
  createdAt: timeSchema,
  runAt: timeSchema,
  finishedAt: timeSchema.nullable(),
  node: z.string().nullable(),
  stop: z.enum(["kill", "cancel"]).nullable(),
  stopBy: z.string().nullable(),
  payload: z.unknown(),
  result: z.unknown(),
  error: jobErrorSchema.nullable(),
  progress: progressSchema.nullable(),
  waitingFor: waitingForSchema.nullable(),
  fannedOut: z.boolean(),
  attempts: z.array(attemptSchema),
  lateFaults: z.array(lateFaultSchema),
});
