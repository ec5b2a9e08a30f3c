import { z } from "zod";
import { strictObject } from "../validate";
import { changeSchema } from "./common";

/** An item of GET /tasks, and the reply to PATCH /tasks/:name. */
export const taskSchema = z.object({
  name: z.string(),
  queue: z.string(),
  priority: z.number(),
  retries: z.number(),
  timeoutMs: z.number(),
  paused: z.boolean(),
  pausedChange: changeSchema.nullable(),
  /** How many live nodes have its code. */
  nodes: z.number(),
});
export type TaskView = z.infer<typeof taskSchema>;

export const taskPatchSchema = strictObject({ paused: z.boolean({ error: "expected true or false" }) });
