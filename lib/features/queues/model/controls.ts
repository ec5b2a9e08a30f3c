import * as z from "zod";
import { changeSchema, oneOf, timeSchema } from "../../../model/api/common";
import { engineStateSchema } from "../../../model/api/engine-state";
import { expectedSchema, type Expected } from "../../../model/api/expected";
import { CONTROLS, type Control, type ControlKind, type ControlValue } from "../../../model/controls";
import { concurrencySchema, rateLimitSchema } from "../../../model/settings";
import { strictObject } from "../../../model/validate";
import { EVENT_SETTINGS } from "../../events/model/config";

const rateSchema = z.object({ max: z.number(), per: z.number() }).nullable();
const valueSchema = z.union([z.enum(["auto", "none"]), z.number(), z.boolean(), rateSchema]);

/** An item of GET /overrides: a setting in which an operator's value stands in place of the config's. */
export const overrideSchema = z.object({
  kind: z.enum([...(Object.keys(CONTROLS) as ControlKind[]), "events"]),
  name: z.string(),
  setting: z.enum([...Object.values(CONTROLS).flat(), ...EVENT_SETTINGS]),
  /** Null is no limit, and durations are milliseconds. */
  value: valueSchema,
  configured: valueSchema,
  by: z.string(),
  at: timeSchema,
});
export type OverrideView = z.infer<typeof overrideSchema>;

/** The limits of a queue or a task. Null is no limit, and each `…Change` is set while it overrides the config. */
export const limitsSchema = z.object({
  concurrency: z.number().nullable(),
  configuredConcurrency: z.number().nullable(),
  concurrencyChange: changeSchema.nullable(),
  /** Running and prefetched jobs. For a task with a `concurrencyKey`, those of its busiest key. */
  concurrencyUsed: z.number(),
  /** `per` is in milliseconds. */
  rateLimit: rateSchema,
  configuredRateLimit: rateSchema,
  rateLimitChange: changeSchema.nullable(),
  /** Starts in the last `per`. They are counted only under a limit. */
  rateLimitUsed: z.number().nullable(),
});
export type LimitsView = z.infer<typeof limitsSchema>;

/** GET /engine, and the reply to PATCH /engine. */
export const engineSchema = engineStateSchema.extend({
  maxRunning: z.number().nullable(),
  configuredMaxRunning: z.number().nullable(),
  maxRunningChange: changeSchema.nullable(),
  /** Running and prefetched jobs of all queues. */
  maxRunningUsed: z.number(),
});
export type EngineView = z.infer<typeof engineSchema>;

/** What any PATCH of settings may hold. `reset` names the settings that go back to the config's values. */
export type ControlPatch = { [Setting in Control]?: ControlValue } & {
  paused?: boolean;
  reset?: Control[];
  expected?: Expected<Control>;
};

export const pausedSchema = z.boolean({ error: "expected true or false" }).optional();

/** Null lifts a limit, also one that the config sets. */
export const limitsPatchShape = {
  concurrency: concurrencySchema.nullish(),
  rateLimit: rateLimitSchema.nullish(),
};

export function controlPatchSchema(kind: ControlKind, shape: z.ZodRawShape): z.ZodType<ControlPatch> {
  const reset = z
    .array(oneOf(CONTROLS[kind]), { error: `expected a list of settings, such as ["${CONTROLS[kind][0]}"]` })
    .min(1, "cannot be empty")
    .optional();
  const patchSchema = strictObject({
    ...shape,
    reset,
    expected: expectedSchema(CONTROLS[kind]),
  }) as z.ZodType<ControlPatch>;
  return patchSchema.superRefine((patch, context) => {
    if (Object.entries(patch).every(([key, value]) => key === "expected" || value === undefined))
      context.addIssue(`expected at least one of ${Object.keys(shape).join(", ")} and reset`);
    for (const setting of patch.reset ?? []) {
      if (patch[setting] !== undefined)
        context.addIssue({ code: "custom", path: [setting], message: "cannot be both set and reset" });
    }
  });
}

/** PATCH /engine */
export const enginePatchSchema = controlPatchSchema("engine", { maxRunning: concurrencySchema.nullish() });
