import * as z from "zod";
import { instantSchema, nameSchema, prioritySchema, strictObject } from "../validate";
import { debounceSchema } from "./debounce";
import { tagsSchema } from "./tags";
import { traceparentSchema } from "./traceparent";

/** @see EnqueueOptions */
export const jobRequestSchema = strictObject({
  /** The task's name. A task or a queue that no config has ever declared is refused, with the nearest name. */
  task: nameSchema,
  /**
   * Any JSON, up to 1 MiB and 64 levels. It is stored as it was sent, less the white space, so key order and large
   * integers are kept.
   */
  payload: z.unknown().optional(),
  queue: nameSchema.optional(),
  priority: prioritySchema.optional(),
  runAt: instantSchema.optional(),
  key: nameSchema.optional(),
  keyMode: z.enum(["keep", "replace"]).optional(),
  debounce: debounceSchema.optional(),
  tags: tagsSchema.optional(),
  traceparent: traceparentSchema.optional(),
}).superRefine(({ key, keyMode, debounce, runAt }, context) => {
  const refuse = (field: string, message: string): void =>
    context.addIssue({ code: "custom", path: [field], message });
  if (keyMode !== undefined && key === undefined) refuse("keyMode", "needs a key");
  if (debounce === undefined) return;
  if (key === undefined) refuse("debounce", "needs a key");
  if (runAt !== undefined) refuse("debounce", "cannot go with runAt, since it sets the due time itself");
  if (keyMode === "keep")
    refuse("debounce", `cannot go with keyMode "keep", since it replaces the waiting job's payload`);
});
export type JobRequest = z.input<typeof jobRequestSchema>;
