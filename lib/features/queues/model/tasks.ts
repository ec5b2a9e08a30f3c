import * as z from "zod";
import { changeSchema, timeSchema } from "../../../model/api/common";
import { controlPatchSchema } from "../../../model/api/control-patch";
import { flagSchema, maxGrowthSchema } from "../../../model/config/settings";
import { expectationSchema } from "../../expectations/model/api";
import { limitsPatchShape, limitsSchema, pausedSchema } from "./controls";

/** An item of GET /tasks, and the reply to PATCH /tasks/:name. */
export const taskSchema = z.object({
  name: z.string(),
  queue: z.string(),
  pool: z.string(),
  priority: z.number(),
  retries: z.number(),
  timeoutMs: z.number(),
  paused: z.boolean(),
  /** Who paused it, and when. */
  pausedChange: changeSchema.nullable(),
  /** Whether its jobs share a process with hundreds of others. */
  io: z.boolean(),
  /** The config's value. */
  configuredIo: z.boolean(),
  /** Set while `io` overrides the config. */
  ioChange: changeSchema.nullable(),
  /** The nodes that run it without `io` for now, since it held up or ended the jobs beside it. */
  ioSuspensions: z.array(z.object({ node: z.string(), reason: z.string(), until: timeSchema })),
  /** A worker that has run it is replaced once it has grown by this many MiB. */
  maxGrowthMb: z.number().nullable(),
  /** The config's value. */
  configuredMaxGrowthMb: z.number().nullable(),
  /** Set while `maxGrowthMb` overrides the config. */
  maxGrowthMbChange: changeSchema.nullable(),
  /** With one, `concurrency` holds for each value at this path in the payload. */
  concurrencyKey: z.string().nullable(),
  /** What its payload must be, as JSON Schema. Null unless it has a schema whose library can give one. */
  payloadSchema: z.record(z.string(), z.unknown()).nullable(),
  /** Whether analysts may subscribe to it. */
  report: z.boolean(),
  /** Its `expect`, and whether that is met. */
  expectation: expectationSchema.nullable(),
  ...limitsSchema.shape,
  /** How many live nodes have its code. */
  nodes: z.number(),
});
export type TaskView = z.infer<typeof taskSchema>;

/** PATCH /tasks/:name */
export const taskPatchSchema = controlPatchSchema("task", {
  /** While it is paused, none of its jobs start. Running ones finish. */
  paused: pausedSchema,
  ...limitsPatchShape,
  /** Whether its jobs share a process with hundreds of others. Null goes back to the config's value. */
  io: flagSchema.nullish(),
  /** A worker that has run it is replaced once it has grown by this many MiB. Null lifts the limit. */
  maxGrowthMb: maxGrowthSchema.nullish(),
});
