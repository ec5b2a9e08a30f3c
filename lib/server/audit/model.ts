import * as z from "zod";
import { pageShape, searchParam, timeSchema } from "../../model/api/common";
import { instantSchema, nameSchema, strictObject } from "../../model/validate";

/** GET /audit, newest first. */
export const auditQuerySchema = strictObject({
  /** Only what this actor did. */
  actor: nameSchema.optional(),
  /** Only this action, such as `job.kill`, or all of a kind, such as `job`. */
  action: nameSchema.optional(),
  /** Only what was done to this id or name. */
  target: searchParam.optional(),
  /** Only entries from this time on. */
  from: instantSchema.optional(),
  /** Only entries before this time. */
  to: instantSchema.optional(),
  /** Text within the actor, action, target, detail or change. */
  q: searchParam.optional(),
  ...pageShape,
});
export type AuditQuery = z.output<typeof auditQuerySchema>;

/** GET /audit/actions. */
export const auditActionSchema = z.object({ name: z.string() });

export const auditEntrySchema = z.object({
  id: z.string(),
  at: timeSchema,
  /** Who did it. */
  actor: z.string(),
  /** `<kind>.<verb>`, such as `job.kill`, `queue.pause` or `rule.deactivate`. */
  action: z.string(),
  /** The id or name of a thing of that kind; null when there is no single one. */
  target: z.string().nullable(),
  detail: z.record(z.string(), z.unknown()),
  /** The fields that the action changed. Null before a creation, after a removal, and if it changed none. */
  before: z.record(z.string(), z.unknown()).nullable(),
  /** The same fields after the action. */
  after: z.record(z.string(), z.unknown()).nullable(),
});
export type AuditEntry = z.infer<typeof auditEntrySchema>;
