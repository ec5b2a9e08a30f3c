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
      /** The wait before the first retry. */
      base: durationMs(1, "30d").default(1000),
      /**
       * The longest wait.
       * @default `1h`, or `base` if that is longer
       */
      max: durationMs(1, "30d").optional(),
      /** Each wait is this many times the one before. */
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
  /** The most starts in any span of `per`. */
  max: wholeNumber(1, 1_000_000),
  /** The length of the span. */
  per: durationMs("10ms", "7d"),
  /** Applies the limit to each value of the task's `concurrencyKey`. A queue cannot have it. */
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
  /**
   * How many jobs a worker is given at a time. `auto` batches quick jobs, about 25 ms of work, and hands out slow
   * ones singly. `none`, 0 and 1 give one job.
   * @takes `auto`, `none`, or 0 to 10,000
   */
  prefetch: prefetchSchema.default("auto"),
  /**
   * How many of its jobs may run at once, across all nodes. Prefetched jobs count.
   * @default no limit
   */
  concurrency: concurrencySchema.nullish(),
  /**
   * How many of its jobs may start in a span of time, across all nodes. Retries count too.
   * @default no limit
   */
  rateLimit: queueRateLimitSchema.transform(storedRateLimit).nullish(),
});
export type QueueSettings = z.output<typeof queueSettingsSchema>;

export const poolSettingsSchema = strictObject({
  /**
   * Worker processes on each node. They start on demand, and end after 5 idle minutes.
   * @default `1`
   */
  workers: wholeNumber(0, 256),
  /**
   * Extra workers for when the pool is full: one for each task that holds none of its workers.
   * @default `0`
   */
  burst: wholeNumber(0, 64),
  /**
   * How long such a task's job waits before it gets an extra worker.
   * @default `1s`
   */
  burstAfter: durationMs(0, "1h"),
  /**
   * Above 1, jobs share a process, and one that blocks holds up the rest. A task's `io: true` needs no pool, and
   * guards against that.
   * @default `1`
   */
  jobsPerWorker: wholeNumber(1, 10_000),
});
export type PoolSettings = z.output<typeof poolSettingsSchema>;

export const retentionSchema = strictObject({
  /** For completed and cancelled jobs. */
  completed: durationMs("1s", "3650d").prefault("7d"),
  /** For failed and killed jobs. */
  failed: durationMs("1s", "3650d").prefault("30d"),
  /** For the deliveries of subscriptions. */
  deliveries: durationMs("1s", "3650d").prefault("30d"),
  /** For tracked events. */
  events: durationMs("1s", "3650d").prefault("7d"),
});
export type Retention = z.output<typeof retentionSchema>;

const syncSettingsSchema = strictObject({
  /** How many writes may wait once every semaphore is taken, and how many one actor may have waiting. */
  maxQueued: wholeNumber(0, 10_000).default(150),
  /** How long a write may wait to start. */
  queueTimeout: durationMs("10ms", "1d").prefault("30s"),
  /** How long a caller waits for the outcome in all, including the wait to start. */
  timeout: durationMs("10ms", "1d").prefault("1m"),
});
export type SyncSettings = z.output<typeof syncSettingsSchema>;

const keysSchema = z
  .array(nameSchema.regex(/^[^*"\\\p{Control}]+$/u, 'expected the whole name of a key, such as "password"'))
  .max(100, "holds more than the limit of 100 keys")
  .default([]);

export const engineSettingsShape = {
  /**
   * The limits on writes that run sync rules. Each such write holds a semaphore, and `pools.foreground.workers` sets
   * how many there are.
   */
  sync: syncSettingsSchema.prefault({}),
  /**
   * How many jobs may run at once, in all queues together except `foreground`.
   * @default no limit
   */
  maxRunning: concurrencySchema.nullish(),
  /** How long the jobs of a dead node wait before another node takes them over. */
  lease: durationMs("1s", "1h").prefault("15s"),
  /** How long running jobs get to finish at a shutdown, or at a restart of the workers. */
  shutdownGrace: durationMs(0, "1d").prefault("25s"),
  /** How long a job may run before it counts as stuck, if its task has no history to compare with. */
  stuckAfter: durationMs("100ms", "365d").prefault("1m"),
  /**
   * How long history is kept. Give one duration for everything, or an object with these keys. History is removed a
   * whole UTC day at a time.
   */
  retention: z
    .preprocess(
      (value) =>
        typeof value === "object"
          ? value
          : { completed: value, failed: value, deliveries: value, events: value },
      retentionSchema,
    )
    .prefault({}),
  /** The URL at which others reach the console. The URLs of callbacks start with it. */
  publicUrl: z
    .url({ protocol: /^https?$/, error: 'expected a URL such as "https://jobs.example.com"' })
    .refine((url) => !/[?#@]/.test(url), "cannot hold a query, a fragment or a password")
    .optional(),
  /**
   * How many connections the `ctx.sql` of all of a node's workers may hold. Past that, a query waits. Sync rules
   * have their own.
   */
  connections: wholeNumber(1, 10_000).default(12),
  /**
   * A worker whose resident memory passes this many MiB is ended, and its job fails.
   * @default `2048`, or 60% of a container's limit if that is less
   */
  workerMemoryMb: wholeNumber(64, 1_048_576).optional(),
  /**
   * Keys in payloads and other data whose values are hidden, beside the built-in ones. They match at any depth and
   * in any case.
   */
  redact: keysSchema,
  /** Keys whose values are shown although they look like a secret's name. */
  reveal: keysSchema,
  /**
   * A name such as `production`, for the console's header, the tab's title and every alert. `SIGNALBOX_ENVIRONMENT`
   * overrides it.
   */
  environment: environmentSchema.optional(),
  /** A name for what this deploy runs, such as a commit. Empty text counts as no name. */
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
