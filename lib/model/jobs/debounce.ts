import type * as z from "zod";
import { durationMs, strictObject } from "../validate";

/** In milliseconds once parsed. db/functions/debounce_fault.sql has the same rules. */
export const debounceSchema = strictObject({
  /** The job is due once this long has passed with no further enqueue. */
  wait: durationMs(1, "30d"),
  /** The job is due this long after the first enqueue at the latest. It cannot be less than `wait`. */
  max: durationMs(1, "30d").optional(),
}).refine(({ wait, max = wait }) => max >= wait, { path: ["max"], error: "cannot be less than wait" });
export type Debounce = z.output<typeof debounceSchema>;
