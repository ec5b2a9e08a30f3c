import * as z from "zod";
import { booleanParam, changeSchema, pageShape, searchParam, timeSchema } from "../../../model/api/common";
import { expectedSchema } from "../../../model/api/expected";
import { LIMITS } from "../../../model/limits";
import { durationMs, idSchema, instantSchema, nameSchema, strictObject } from "../../../model/validate";
import { COLLECTOR_KINDS, collectorStatusSchema, DROP_CAUSES, FLUSH_REASONS } from "./collector";
import { EVENT_SETTINGS, eventSettingFields as fields, worstCaseSchema, type EventSettings } from "./config";

const sentEventSchema = strictObject({
  /** The event's name. */
  name: z.string({ error: "expected the event's name" }),
  /** Any JSON. */
  data: z.unknown().optional(),
});

/** POST /events. Names are checked with the data, as they are for `track`. */
export const eventBatchSchema = strictObject({
  /** The events to track, all or none. */
  events: z
    .array(z.unknown(), { error: "expected a list of events, each { name, data }" })
    .max(LIMITS.batchEvents, `holds more than the limit of ${LIMITS.batchEvents} events`)
    .pipe(z.array(sentEventSchema)),
});
export const eventBatchQuerySchema = strictObject({
  /** Replies once the events are stored, with 201. Without it, the reply is 202 once they are buffered. */
  wait: booleanParam.default(false),
});

/** How far the batch has come. It is `staged`, and safe, if `wait` was asked for and only the move failed. */
export const eventReceiptSchema = z.object({
  accepted: z.number(),
  state: z.enum(["buffered", "staged", "stored"]),
});
export type EventReceipt = z.infer<typeof eventReceiptSchema>;

/** GET /events, newest first. */
export const eventQuerySchema = strictObject({
  ...pageShape,
  /** Only events with this name. */
  name: nameSchema.optional(),
  /** Only events of the job with this id. */
  job: idSchema.optional(),
  /** Only the event with this id. Give `from` and `to` with it, since events are indexed by time. */
  id: idSchema.optional(),
  /** Only events from this time on. */
  from: instantSchema.optional(),
  /** Only events before this time. */
  to: instantSchema.optional(),
  /** Text in the name or the data. */
  q: searchParam.optional(),
  /** Gives a short `preview` in place of `data`. */
  preview: booleanParam.default(false),
});
export type EventQuery = z.output<typeof eventQuerySchema>;

export const eventSchema = z.object({
  id: z.string(),
  name: z.string(),
  /** When it was tracked, and when it was moved into the table. */
  at: timeSchema,
  storedAt: timeSchema,
  jobId: z.string().nullable(),
  attempt: z.number().nullable(),
  collector: z.string(),
  bytes: z.number(),
  data: z.unknown().optional(),
  /** The start of the data's JSON text. */
  preview: z.string().optional(),
});
export type TrackedEvent = z.infer<typeof eventSchema>;

/** GET /events/series, from the per-minute aggregates. */
export const eventSeriesQuerySchema = strictObject({
  /** How far back from now. */
  range: z
    .preprocess((value) => (/^\d+$/.test(String(value)) ? Number(value) : value), durationMs("1m", "30d"))
    .prefault("1h"),
  /** Counts only events with this name. */
  name: nameSchema.optional(),
});
export type EventSeriesQuery = z.output<typeof eventSeriesQuerySchema>;

export const eventSeriesSchema = z.object({
  stepMs: z.number(),
  points: z.array(z.object({ at: timeSchema, count: z.number() })),
  /** The commonest names of the range, whatever `name` is. */
  names: z.array(z.object({ name: z.string(), count: z.number() })),
});
export type EventSeries = z.infer<typeof eventSeriesSchema>;

export const flushSchema = z.object({
  number: z.number(),
  at: timeSchema,
  reason: z.enum(FLUSH_REASONS),
  count: z.number(),
  state: z.enum(["staged", "stored", "dropped"]),
  /** From its oldest event to the move. */
  delayMs: z.number().nullable(),
});
export type FlushView = z.infer<typeof flushSchema>;

/** An item of GET /collectors. */
export const collectorSchema = collectorStatusSchema.extend({
  id: z.string(),
  name: z.string(),
  kind: z.enum(COLLECTOR_KINDS),
  /** A `lost` one has fallen silent. If it crashed, so did what it had `buffered`. */
  state: z.enum(["running", "stopped", "lost"]),
  reportedAt: timeSchema,
  dropped: z.number(),
  drops: z.array(
    z.object({
      cause: z.enum(DROP_CAUSES),
      count: z.number(),
      at: timeSchema,
      detail: z.string().nullable(),
    }),
  ),
  /** The latest, newest first. */
  flushes: z.array(flushSchema),
});
export type CollectorView = z.infer<typeof collectorSchema>;

/** POST /collectors/flush. Without `id`, every collector. */
export const flushRequestSchema = strictObject({
  /**
   * The collector to flush.
   * @default every one
   */
  id: z.uuid({ error: "expected the id of a collector" }).optional(),
});

/** The age of the oldest event that is not in the table yet, beside what the settings allow. */
export const bufferLagSchema = z.object({
  lagMs: z.number().nullable(),
  worstCaseMs: z.number(),
  /** The lag is past the worst case by more than writes should take. */
  late: z.boolean(),
  /** By the collectors that have dropped events in the last hour. */
  dropped: z.number(),
});
export type BufferLag = z.infer<typeof bufferLagSchema>;

/** GET /collectors/summary: the way from the buffers to the table. */
export const eventSummarySchema = bufferLagSchema.extend({
  buffered: z.number(),
  staged: z.object({ events: z.number(), flushes: z.number(), oldestAt: timeSchema.nullable() }),
  nextMoveAt: timeSchema,
  /**
   * Of the flushes moved in the last five minutes. A flush's delay is that of its oldest event, and counts only if that
   * came under the present settings.
   */
  moved: z.object({
    events: z.number(),
    lastAt: timeSchema.nullable(),
    medianDelayMs: z.number().nullable(),
    longestDelayMs: z.number().nullable(),
  }),
});
export type EventSummary = z.infer<typeof eventSummarySchema>;

/** PATCH /events/settings. Null goes back to the config's value. */
export const eventSettingsPatchSchema = strictObject({
  eventBufferSize: fields.eventBufferSize.unwrap().nullish(),
  maxBuffers: fields.maxBuffers.unwrap().nullish(),
  maxBufferBytes: fields.maxBufferBytes.unwrap().nullish(),
  samplingInterval: fields.samplingInterval.unwrap().nullish(),
  maxFlushInterval: fields.maxFlushInterval.unwrap().nullish(),
  stagingInterval: fields.stagingInterval.unwrap().nullish(),
  retryCount: fields.retryCount.unwrap().nullish(),
  retryWait: fields.retryWait.unwrap().nullish(),
  aggregationEnabled: fields.aggregationEnabled.unwrap().nullish(),
  /** The values that you read. If a field that you set has changed since, the reply is 409. */
  expected: expectedSchema(EVENT_SETTINGS),
});
export type EventSettingsPatch = z.output<typeof eventSettingsPatchSchema>;

const settingsInForceSchema: z.ZodType<EventSettings> = z.object({
  eventBufferSize: z.number(),
  maxBuffers: z.number(),
  maxBufferBytes: z.number(),
  samplingInterval: z.number(),
  maxFlushInterval: z.number(),
  stagingInterval: z.number(),
  retryCount: z.number(),
  retryWait: z.number(),
  aggregationEnabled: z.boolean(),
});

/** GET /events/settings. Durations are milliseconds. */
export const eventSettingsViewSchema = z.object({
  settings: settingsInForceSchema,
  configured: settingsInForceSchema,
  /** By setting, those that an operator has overridden. */
  changes: z.record(z.string(), changeSchema),
  worstCase: worstCaseSchema,
});
export type EventSettingsView = z.infer<typeof eventSettingsViewSchema>;
