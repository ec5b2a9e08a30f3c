import * as z from "zod";
import { timeSchema } from "../../../model/api/common";
import { durationMs, nameSchema, strictObject } from "../../../model/validate";

/** A duration, or milliseconds as digits. */
export const rangeParam = (...bounds: Parameters<typeof durationMs>): z.ZodType<number> =>
  z.preprocess((value) => (/^\d+$/.test(String(value)) ? Number(value) : value), durationMs(...bounds));

/** GET /series?range=15m&queue=mail. Without `queue`, all queues together. */
export const seriesQuerySchema = strictObject({
  /** How far back from now. */
  range: rangeParam("1m", "7d").prefault("15m"),
  /**
   * Only this queue.
   * @default all together
   */
  queue: nameSchema.optional(),
});
export type SeriesQuery = z.output<typeof seriesQuerySchema>;

export const seriesPointSchema = z.object({
  /** The start of the step. */
  at: timeSchema,
  /** Attempts that ended in the step. */
  completed: z.number(),
  failed: z.number(),
  killed: z.number(),
  /** Null where no process was up to take a sample. */
  waiting: z.number().nullable(),
  running: z.number().nullable(),
  meanAgeMs: z.number().nullable(),
  oldestAgeMs: z.number().nullable(),
});
export type SeriesPoint = z.infer<typeof seriesPointSchema>;

/** One point for every step, oldest first. The last step is still under way. */
export const seriesSchema = z.object({ stepMs: z.number(), points: z.array(seriesPointSchema) });
export type Series = z.infer<typeof seriesSchema>;
