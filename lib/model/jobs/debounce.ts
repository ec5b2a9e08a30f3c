import type * as z from "zod";
import { durationMs, strictObject } from "../validate";

/** In milliseconds once parsed. db/functions/debounce_fault.sql has the same rules. */
export const debounceSchema = strictObject({
  wait: durationMs(1, "30d"),
  max: durationMs(1, "30d").optional(),
}).refine(({ wait, max = wait }) => max >= wait, { path: ["max"], error: "cannot be less than wait" });
export type Debounce = z.output<typeof debounceSchema>;
