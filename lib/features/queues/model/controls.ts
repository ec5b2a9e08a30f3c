import * as z from "zod";
import { changeSchema, timeSchema } from "../../../model/api/common";
import { controlPatchSchema } from "../../../model/api/control-patch";
import { engineStateSchema } from "../../../model/api/engine-state";
import { CONTROLS, type ControlKind } from "../../../model/config/controls";
import { concurrencySchema, rateLimitSchema } from "../../../model/config/settings";
import { EVENT_SETTINGS } from "../../events/model/config";

const rateSchema = z.object({ max: z.number(), per: z.number(), perKey: z.boolean().optional() }).nullable();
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
  /** Starts in the last `per`. They are counted only under a limit. With `perKey`, those of the busiest key. */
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

export const pausedSchema = z.boolean({ error: "expected true or false" }).optional();

/** Null lifts a limit, also one that the config sets. */
export const limitsPatchShape = {
  /** How many of its jobs may run at once, across all nodes. Null lifts the limit. */
  concurrency: concurrencySchema.nullish(),
  /**
   * How many of its jobs may start in a span of time. Null lifts the limit. If you leave out `perKey`, it stays as
   * it is.
   */
  rateLimit: rateLimitSchema.nullish(),
};

/** PATCH /engine */
export const enginePatchSchema = controlPatchSchema("engine", {
  /** How many jobs may run at once, in all queues together. Null lifts the limit. */
  maxRunning: concurrencySchema.nullish(),
});
