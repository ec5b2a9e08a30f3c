import * as z from "zod";
import { instantSchema, nameSchema, prioritySchema, strictObject } from "../validate";
import { tagsSchema } from "./tags";
import { traceparentSchema } from "./traceparent";

export const jobRequestSchema = strictObject({
  task: nameSchema,
  payload: z.unknown().optional(),
  queue: nameSchema.optional(),
  priority: prioritySchema.optional(),
  runAt: instantSchema.optional(),
  key: nameSchema.optional(),
  keyMode: z.enum(["keep", "replace"]).optional(),
  tags: tagsSchema.optional(),
  traceparent: traceparentSchema.optional(),
}).refine((request) => request.keyMode === undefined || request.key !== undefined, {
  path: ["keyMode"],
  error: "needs a key",
});
export type JobRequest = z.input<typeof jobRequestSchema>;
