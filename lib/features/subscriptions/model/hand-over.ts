import * as z from "zod";
import { planShape } from "../../../model/api/plan";
import { cameLater, sentences } from "../../../model/text/effects";
import { plural } from "../../../model/text/words";
import { nameSchema, strictObject } from "../../../model/validate";
import { subscriptionFilterSchema } from "./subscriptions";

const filters = subscriptionFilterSchema.shape;

/** POST /subscriptions/hand-over */
export const handOverRequestSchema = strictObject({
  /** The analyst who gets them, such as `ann`, `token:bi` or `proxy:<name>`. Null hands them to nobody. */
  to: nameSchema.nullable(),
  /** Which subscriptions, by the filters of `GET /subscriptions`. `{}` matches all of them. */
  filter: strictObject({
    ...filters,
    /** Only those with this kind of destination. */
    type: z.string().pipe(filters.type.unwrap()).optional(),
  }),
  /** Changes nothing, and replies with the counts and a `plan`. */
  dryRun: z.boolean({ error: "expected true or false" }).optional(),
  ...planShape,
});
export type HandOverRequest = z.output<typeof handOverRequestSchema>;

export const handOverSchema = z.object({
  to: z.string().nullable(),
  /** How many change hands. */
  handed: z.number(),
  /** Whose those were. */
  from: z.array(z.object({ analyst: z.string().nullable(), count: z.number() })),
  skips: z.array(z.object({ reason: z.string(), count: z.number() })),
  /** Those that would have been handed over, but were not in the plan. */
  later: z.number(),
  /** A dry run gives it. */
  ...planShape,
});
export type HandOver = z.infer<typeof handOverSchema>;

/** An item of GET /analysts. */
export const analystSchema = z.object({
  name: z.string(),
  subscriptions: z.number(),
  /** False for one that still has subscriptions, but has been removed or has another role. */
  active: z.boolean(),
});
export type Analyst = z.infer<typeof analystSchema>;

export function tellHandOver({ to, handed, later }: HandOver, verb = "Handed"): string {
  return sentences(`${verb} ${plural(handed, "subscription")} to ${to ?? "nobody"}`, cameLater(later));
}
