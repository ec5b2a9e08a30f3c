import * as z from "zod";
import { oneOf, timeSchema } from "../../../model/api/common";
import { planSchema, planShape } from "../../../model/api/plan";
import { strictObject } from "../../../model/validate";

export const BULK_TARGETS = ["jobs", "deliveries"] as const;
export const JOB_ACTIONS = ["kill", "cancel", "rerun"] as const;
export const BULK_ACTIONS = [...JOB_ACTIONS, "retry", "give-up"] as const;
export type BulkTargetName = (typeof BULK_TARGETS)[number];
export type JobAction = (typeof JOB_ACTIONS)[number];
export type BulkAction = (typeof BULK_ACTIONS)[number];

/** Passed on as it is, for the target's own schema. `z.record` would drop a `__proto__` key, and widen a filter. */
function plainObject(error: string): z.ZodType<Record<string, unknown>, Record<string, unknown>> {
  return z
    .custom<Record<string, unknown>>(
      (value) => typeof value === "object" && value !== null && !Array.isArray(value),
      error,
    )
    .meta({ type: "object" });
}

/** POST /bulk */
export const bulkRequestSchema = strictObject({
  /** What to act on. */
  target: oneOf(BULK_TARGETS),
  /** For jobs: `kill`, `cancel` or `rerun`. For deliveries: `rerun`, `retry` or `give-up`. */
  action: oneOf(BULK_ACTIONS),
  /**
   * The filters of `GET /jobs` or `GET /deliveries`. `{}` matches everything. Skipped deliveries are rerun only if
   * the filter names that state.
   * @takes object
   */
  filter: plainObject("expected an object of filters; {} matches everything"),
  /** Changes nothing, and replies with a preview and its `plan`. */
  dryRun: z.boolean({ error: "expected true or false" }).optional(),
  /** Paces the action: at most this many rows a second. */
  perSecond: z.number().min(0.01).max(100_000).optional(),
  /**
   * For jobs: `undo` with a kill or a cancel, and `fromStep` or `fresh` with a rerun. For a rerun of deliveries:
   * `render`, and `latestOnly` for only each subscription's latest failure.
   * @takes object
   */
  options: plainObject("expected an object").optional(),
  ...planShape,
});
export type BulkRequest = z.infer<typeof bulkRequestSchema>;

/** The reply to POST /bulk, GET /bulk/:id and POST /bulk/:id/stop, and an item of GET /bulk. */
export const bulkSchema = z.object({
  id: z.string(),
  target: z.enum(BULK_TARGETS),
  action: z.enum(BULK_ACTIONS),
  state: z.enum(["running", "done", "stopped"]),
  /** What matched at the start, or what its plan holds. Once `done`, it equals `done + skipped`. */
  total: z.number(),
  /** How many rows it has acted on. */
  done: z.number(),
  /** Rows that the action did not fit, that someone else had dealt with, or that had expired. */
  skipped: z.number(),
  /** Rows that fitted at the start, and were left alone since they were not in the plan. */
  later: z.number(),
  /** Running work items and children of steps that were killed with their parents. */
  workItems: z.number(),
  /** What it has done so far, in words. */
  message: z.string(),
  filter: z.record(z.string(), z.unknown()),
  /** Who started it. */
  actor: z.string(),
  startedAt: timeSchema,
  finishedAt: timeSchema.nullable(),
  /** Why it stopped by itself, if it did. */
  error: z.string().nullable(),
});
export type Bulk = z.infer<typeof bulkSchema>;

/** The reply to a dry run. Of `total` matches the action would touch `fitting`, and skip the rest. */
export const bulkPreviewSchema = z.object({
  id: z.null(),
  dryRun: z.literal(true),
  state: z.literal("done"),
  /** How many rows match the filter. */
  total: z.number(),
  /** How many of them the action would touch. */
  fitting: z.number(),
  done: z.literal(0),
  /** How many it would leave alone. */
  skipped: z.number(),
  /** The skipped rows, counted by reason. */
  skips: z.array(z.object({ reason: z.string(), count: z.number() })),
  /** Running work items and children of steps that would be killed with their parents. */
  workItems: z.number(),
  /** How many of the fitting are jobs with steps, if any are. */
  withSteps: z.number().optional(),
  /** Send it with the action, which then touches nothing that this preview did not count. */
  plan: planSchema,
});
export type BulkPreview = z.infer<typeof bulkPreviewSchema>;
