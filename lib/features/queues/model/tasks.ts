import * as z from "zod";
import { changeSchema } from "../../../model/api/common";
import { controlPatchSchema } from "../../../model/api/control-patch";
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
  pausedChange: changeSchema.nullable(),
  /** With one, `concurrency` holds for each value at this path in the payload. */
  concurrencyKey: z.string().nullable(),
  /** What its payload must be, as JSON Schema. Null unless it has a schema whose library can give one. */
  payloadSchema: z.record(z.string(), z.unknown()).nullable(),
  ...limitsSchema.shape,
  /** How many live nodes have its code. */
  nodes: z.number(),
});
export type TaskView = z.infer<typeof taskSchema>;

/** PATCH /tasks/:name */
export const taskPatchSchema = controlPatchSchema("task", { paused: pausedSchema, ...limitsPatchShape });
