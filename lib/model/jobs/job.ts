import * as z from "zod";
import { timeSchema } from "../api/common";
import { ATTEMPT_OUTCOMES, JOB_STATES, WAIT_REASONS } from "../states";
import { frameSchema, jobErrorSchema, logLineSchema, progressSchema, stackSchema } from "./evidence";
import { LATE_FAULTS, type LateFaultKind } from "./late-fault";

export const waitingForSchema = z.object({
  /** The kind of thing that it waits for. */
  reason: z.enum(WAIT_REASONS),
  /** A sentence with the figures. */
  message: z.string(),
  /** What holds the job, for a link. */
  cause: z
    .object({ kind: z.enum(["queue", "task", "pool", "rule", "node", "job", "engine"]), name: z.string() })
    .nullable(),
});
export type WaitingFor = z.infer<typeof waitingForSchema>;

export const attemptSchema = z.object({
  /** As `ctx.job.attempt` had it. An attempt that does not count shares its number with the next. */
  number: z.number(),
  task: z.string(),
  node: z.string(),
  /** The release of the code that ran it. Null for an attempt from before Signalbox recorded that. */
  release: z.string().nullable(),
  worker: z.string().nullable(),
  startedAt: timeSchema,
  /** Null, like `outcome`, while it runs. */
  finishedAt: timeSchema.nullable(),
  outcome: z.enum(ATTEMPT_OUTCOMES).nullable(),
  error: jobErrorSchema.nullable(),
  /** Where the handler was when it was killed or timed out. `frames` repeats the stack's. */
  stack: stackSchema.nullable(),
  frames: z.array(frameSchema).nullable(),
  logs: z.array(logLineSchema),
});
export type Attempt = z.infer<typeof attemptSchema>;

/** A fault of code that an attempt left running. It does not change the attempt's outcome. */
const lateFaultSchema = z.object({
  kind: z.enum(Object.keys(LATE_FAULTS) as LateFaultKind[]),
  /** As `ctx.job.attempt` had it. */
  attempt: z.number(),
  node: z.string(),
  worker: z.string(),
  at: timeSchema,
  error: jobErrorSchema,
});
export type LateFault = z.infer<typeof lateFaultSchema>;

/** GET /jobs/:id */
export const jobSchema = z.object({
  id: z.string(),
  /** What the console calls it, such as its task's name or `ASYNC: <rule>`. */
  name: z.string(),
  task: z.string(),
  /** The task that a live job has gone on as, such as the sending of a report. */
  step: z.string().nullable(),
  queue: z.string(),
  state: z.enum(JOB_STATES),
  priority: z.number(),
  /** The key that makes it unique among its task's unfinished jobs. */
  key: z.string().nullable(),
  tags: z.record(z.string(), z.string()),
  /** The rule that enqueued it. */
  rule: z.string().nullable(),
  /** The delivery that it renders or sends. */
  deliveryId: z.string().nullable(),
  /** The job whose work item or child it is. */
  parentId: z.string().nullable(),
  /** The job that it is a rerun of. */
  rerunOf: z.string().nullable(),
  /** Its latest rerun. */
  rerunId: z.string().nullable(),
  /** When it was enqueued. */
  createdAt: timeSchema,
  /** When it is due, or was. */
  runAt: timeSchema,
  finishedAt: timeSchema.nullable(),
  /** The node that holds it, or that ended it. */
  node: z.string().nullable(),
  /** Set between a request to kill or cancel and the job's end. */
  stop: z.enum(["kill", "cancel"]).nullable(),
  /** Who killed or cancelled it, or has asked to. */
  stopBy: z.string().nullable(),
  payload: z.unknown(),
  /** What its handler returned. */
  result: z.unknown(),
  /** Why it failed, or why its last attempt did. */
  error: jobErrorSchema.nullable(),
  /** What its handler last gave to `ctx.progress`. */
  progress: progressSchema.nullable(),
  /** Why it has not started, if it waits. */
  waitingFor: waitingForSchema.nullable(),
  /** Whether it has fanned out. */
  fannedOut: z.boolean(),
  /** Whether it has begun any step. */
  hasSteps: z.boolean(),
  /** Oldest first, the running one included. Of a long list, the latest 100. */
  attempts: z.array(attemptSchema),
  /** Faults of code that its attempts left running. Oldest first, and the latest 20. */
  lateFaults: z.array(lateFaultSchema),
});

export interface Job<Payload = unknown, Result = unknown> extends z.infer<typeof jobSchema> {
  payload: Payload;
  result: Result | null;
}
