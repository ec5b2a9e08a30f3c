import * as z from "zod";
import { durationMs, nameSchema, prioritySchema, strictObject, wholeNumber } from "../validate";
import { environmentSchema } from "./environment";
import { expectSchema } from "./expect";
import type { JsonSchema } from "./payload-schema";

// The settings of tasks, queues and pools. Durations are milliseconds once parsed.

export const DEFAULT_RETRIES = 3;

export const backoffSchema = z
  .preprocess(
    (value) => (typeof value === "string" || typeof value === "number" ? { base: value } : value),
    strictObject({
      base: durationMs(1, "30d").default(1000),
      max: durationMs(1, "30d").optional(),
      factor: z.number().min(1).max(100).default(2),
    }),
  )
  .transform(({ base, max, factor }) => ({ base, max: max ?? Math.max(base, 3_600_000), factor }));
export type Backoff = z.output<typeof backoffSchema>;

/** How many jobs may be claimed at once, across all nodes. */
export const concurrencySchema = wholeNumber(1, 1_000_000);

export const flagSchema = z.boolean({ error: "expected true or false" });

/** At most `max` starts in any span of `per`, across all nodes. With `perKey`, for each of a task's concurrency keys. */
export const rateLimitSchema = strictObject({
  max: wholeNumber(1, 1_000_000),
  per: durationMs("10ms", "7d"),
  perKey: flagSchema.optional(),
});
export type RateLimit = z.output<typeof rateLimitSchema>;

export const queueRateLimitSchema = rateLimitSchema.refine(({ perKey }) => !perKey, {
  path: ["perKey"],
  error: "a queue has no keys. Set it on a task that has a concurrencyKey",
});

export const NEEDS_CONCURRENCY_KEY = "needs the task to have a concurrencyKey, which says what the keys are";

/** As it is stored and compared: `perKey` is true or absent. */
export function storedRateLimit({ max, per, perKey }: RateLimit): RateLimit {
  return perKey ? { max, per, perKey } : { max, per };
}

export const maxGrowthSchema = wholeNumber(64, 1_048_576);

/** @see TaskOptions */
export const taskSettingsShape = {
  // Null, like leaving it out, means no limit. An operator uses it to lift one that the config sets.
  concurrency: concurrencySchema.nullish(),
  rateLimit: rateLimitSchema.transform(storedRateLimit).nullish(),
  /** With it, `concurrency` holds for each value at this path in the payload, and those values take turns. */
  concurrencyKey: nameSchema
    .regex(/^[^.]+(\.[^.]+)*$/, 'expected a path into the payload, such as "tenant.id"')
    .optional(),
  name: nameSchema,
  queue: nameSchema.default("default"),
  priority: prioritySchema.default(0),
  retries: wholeNumber(0, 100_000).default(DEFAULT_RETRIES),
  timeout: durationMs(1, "365d").default(30 * 60_000),
  backoff: backoffSchema.prefault({}),
  expect: expectSchema.optional(),
  io: flagSchema.optional(),
  /** A worker that has run the task is replaced between jobs, once it keeps this many MiB more than at its start. */
  maxGrowthMb: maxGrowthSchema.nullish(),
  report: flagSchema.optional(),
  coordinator: flagSchema.optional(),
  lightweight: flagSchema.optional(),
};
export type TaskSettings = z.output<z.ZodObject<typeof taskSettingsShape>> & {
  payloadSchema?: JsonSchema;
  /** One of the config's `reports`, which alone have a description. */
  isSql?: boolean;
  description?: string;
  /** Of a task with `http`: the names of its variables. Its URL and secret are never published. */
  httpEnv?: { url?: string; secret?: string };
};

const PREFETCH_HINT = 'expected "auto", "none" or a whole number from 0 to 10000';
export const prefetchSchema = z
  .custom<"auto" | "none" | number>(
    (value) => value === "auto" || value === "none" || wholeNumber(0, 10_000).safeParse(value).success,
    PREFETCH_HINT,
  )
  .meta({ anyOf: [{ enum: ["auto", "none"] }, { type: "integer", minimum: 0, maximum: 10_000 }] });
export type Prefetch = z.output<typeof prefetchSchema>;

export const queueSettingsSchema = strictObject({
  pool: nameSchema.default("default"),
  prefetch: prefetchSchema.default("auto"),
  concurrency: concurrencySchema.nullish(),
  rateLimit: queueRateLimitSchema.transform(storedRateLimit).nullish(),
});
export type QueueSettings = z.output<typeof queueSettingsSchema>;

export const poolSettingsSchema = strictObject({
  workers: wholeNumber(0, 256),
  burst: wholeNumber(0, 64),
  burstAfter: durationMs(0, "1h"),
  jobsPerWorker: wholeNumber(1, 10_000),
});
export type PoolSettings = z.output<typeof poolSettingsSchema>;

export const retentionSchema = strictObject({
  completed: durationMs("1s", "3650d").prefault("7d"),
  failed: durationMs("1s", "3650d").prefault("30d"),
  deliveries: durationMs("1s", "3650d").prefault("30d"),
  events: durationMs("1s", "3650d").prefault("7d"),
});
export type Retention = z.output<typeof retentionSchema>;

const syncSettingsSchema = strictObject({
  /** How many writes may wait for a semaphore, and how many of one actor's for their turn. */
  maxQueued: wholeNumber(0, 10_000).default(150),
  /** How long a write may wait to start. */
  queueTimeout: durationMs("10ms", "1d").prefault("30s"),
  /** How long a caller waits for the outcome, the wait to start included. */
  timeout: durationMs("10ms", "1d").prefault("1m"),
});
export type SyncSettings = z.output<typeof syncSettingsSchema>;

const keysSchema = z
  .array(nameSchema.regex(/^[^*"\\\p{Control}]+$/u, 'expected the whole name of a key, such as "password"'))
  .max(100, "holds more than the limit of 100 keys")
  .default([]);

export const engineSettingsShape = {
  sync: syncSettingsSchema.prefault({}),
  /** Of all queues together. */
  maxRunning: concurrencySchema.nullish(),
  lease: durationMs("1s", "1h").prefault("15s"),
  shutdownGrace: durationMs(0, "1d").prefault("25s"),
  stuckAfter: durationMs("100ms", "365d").prefault("1m"),
  /** One duration for everything, or one per class. */
  retention: z
    .preprocess(
      (value) =>
        typeof value === "object"
          ? value
          : { completed: value, failed: value, deliveries: value, events: value },
      retentionSchema,
    )
    .prefault({}),
  /** Where others reach the console, for the URLs of callbacks. */
  publicUrl: z
    .url({ protocol: /^https?$/, error: 'expected a URL such as "https://jobs.example.com"' })
    .refine((url) => !/[?#@]/.test(url), "cannot hold a query, a fragment or a password")
    .optional(),
  /** How many connections the `ctx.sql` of a node's workers may hold together. Sync rules have their own. */
  connections: wholeNumber(1, 10_000).default(12),
  /** A worker whose resident memory passes this many MiB is ended, and its job fails. The default is each node's own. */
  workerMemoryMb: wholeNumber(64, 1_048_576).optional(),
  /** Keys of users' data, at any depth and in any case, whose values no console shows. They add to the built-in names. */
  redact: keysSchema,
  /** Keys that are shown although they look like a secret's name. */
  reveal: keysSchema,
  /** A name such as `production`. `SIGNALBOX_ENVIRONMENT` overrules it. */
  environment: environmentSchema.optional(),
  /** Names the deploy, such as by its commit. A variable that is set to nothing counts as no name. */
  release: z
    .string({ error: "expected text, such as a commit or a version" })
    .nullish()
    .transform((name) => name?.trim() || undefined)
    .pipe(nameSchema.regex(/^\P{Control}*$/u, "must be one line").optional())
    .optional(),
};
export type EngineSettings = z.output<z.ZodObject<typeof engineSettingsShape>>;

/** The features' `settings`, parsed. */
// eslint-disable-next-line @typescript-eslint/no-empty-object-type -- filled in beside the list of them
export interface FeatureSettings {}
