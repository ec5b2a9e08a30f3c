import * as z from "zod";
import { CONTROLS, type Control, type ControlKind, type ControlValue } from "../config/controls";
import type { rateLimitSchema } from "../config/settings";
import { strictObject } from "../validate";
import { oneOf } from "./common";
import { expectedSchema, type Expected } from "./expected";

/** What any PATCH of settings may hold. `reset` names the settings that go back to the config's values. */
export type ControlPatch = { [Setting in Control]?: ControlValue } & {
  paused?: boolean;
  reset?: Control[];
  expected?: Expected<Control>;
};

/** As it is sent, with a rate's span such as "1m". */
type SentControlPatch = Omit<ControlPatch, "rateLimit"> & {
  rateLimit?: ControlValue | z.input<typeof rateLimitSchema>;
};

export function controlPatchSchema(
  kind: ControlKind,
  shape: z.ZodRawShape,
): z.ZodType<ControlPatch, SentControlPatch> {
  const reset = z
    .array(oneOf(CONTROLS[kind]), { error: `expected a list of settings, such as ["${CONTROLS[kind][0]}"]` })
    .min(1, "cannot be empty")
    .optional();
  const patchSchema = strictObject({
    ...shape,
    /** The settings that go back to the config's values. */
    reset,
    /** The values that you read. If a field that you set has changed since, the reply is 409. */
    expected: expectedSchema(CONTROLS[kind]),
  }) as z.ZodType<ControlPatch, SentControlPatch>;
  return patchSchema.superRefine((patch, context) => {
    if (Object.entries(patch).every(([key, value]) => key === "expected" || value === undefined))
      context.addIssue(`expected at least one of ${Object.keys(shape).join(", ")} and reset`);
    for (const setting of patch.reset ?? []) {
      if (patch[setting] !== undefined)
        context.addIssue({ code: "custom", path: [setting], message: "cannot be both set and reset" });
    }
  });
}
