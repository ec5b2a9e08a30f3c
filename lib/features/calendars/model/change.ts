import * as z from "zod";
import { timeSchema } from "../../../model/api/common";
import { planShape } from "../../../model/api/plan";
import { nameSchema, strictObject } from "../../../model/validate";

export const nameParamsSchema = z.object({ name: nameSchema });

export const changeRequestShape = {
  /** Changes nothing, and replies with what it would touch and a `plan`. */
  dryRun: z.boolean().optional(),
  ...planShape,
};
export const changeRequestSchema = strictObject(changeRequestShape);
export type ChangeRequest = z.output<typeof changeRequestSchema>;

/** What a change to a calendar or a shared schedule does, or in a dry run would do. */
export const changeReceiptSchema = z.object({
  /** Those that use it. */
  subscriptions: z.number(),
  /** Of them, those whose next run it moves, or that it pauses or resumes. */
  touched: z.number(),
  /** Those that are paused on their own, and stay so. */
  pausedAlone: z.number(),
  /** The earliest next run among them afterwards. */
  nextDueAt: timeSchema.nullable(),
  message: z.string(),
  /** A dry run gives it. */
  ...planShape,
});
export type ChangeReceipt = z.infer<typeof changeReceiptSchema>;
