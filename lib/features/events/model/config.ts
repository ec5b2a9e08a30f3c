import * as z from "zod";
import { durationMs, strictObject, wholeNumber } from "../../../model/validate";

const MIB = 2 ** 20;

export const eventSettingsSchema = strictObject({
  /** How many events a buffer holds. */
  eventBufferSize: wholeNumber(1, 100_000).default(10_000),
  /** How many buffers a collector may have. They are made as they are needed. */
  maxBuffers: wholeNumber(1, 100).default(5),
  /** How many bytes a buffer holds: from 2 MiB, which fits the largest event, to 64 MiB. */
  maxBufferBytes: wholeNumber(2 * MIB, 64 * MIB).default(8 * MIB),
  /** The time between a collector's ticks, at which it decides whether to flush. */
  samplingInterval: durationMs("10ms", "10m").prefault("250ms"),
  /** The longest that a buffer holds an event. */
  maxFlushInterval: durationMs("10ms", "1h").prefault("1s"),
  /** The time between moves of flushed events into storage. */
  stagingInterval: durationMs("10ms", "1h").prefault("500ms"),
  /** How many times a flush that the database refuses is tried again. */
  retryCount: wholeNumber(0, 100).default(5),
  /** The wait between those tries. */
  retryWait: durationMs("10ms", "10m").prefault("1s"),
  /** Whether moves update the counts per minute. */
  aggregationEnabled: z.boolean({ error: "expected true or false" }).default(true),
});
export type EventSettings = z.output<typeof eventSettingsSchema>;
export type EventSetting = keyof EventSettings;

export const EVENT_SETTINGS = eventSettingsSchema.keyof().options;

/** The check of each setting's value. */
export const eventSettingFields = eventSettingsSchema.shape;

/** How many ticks a buffer may hold events for before it is overdue. */
export function ticksUntilOverdue({ maxFlushInterval, samplingInterval }: EventSettings): number {
  return Math.ceil(maxFlushInterval / samplingInterval);
}

/** The longest that the settings let an event wait. The time that the two writes take comes on top. */
export const worstCaseSchema = z.object({
  /** In a buffer that nothing else arrives in, and in one that never falls idle. */
  loneMs: z.number(),
  bufferMs: z.number(),
  stagingMs: z.number(),
  totalMs: z.number(),
  /** How long a flush that the database refuses is tried for. One that meets an outage is tried until that ends. */
  retriesMs: z.number(),
});

export function worstCase(settings: EventSettings): z.infer<typeof worstCaseSchema> {
  const { samplingInterval, stagingInterval, retryCount, retryWait } = settings;
  const bufferMs = ticksUntilOverdue(settings) * samplingInterval;
  return {
    loneMs: Math.min(2 * samplingInterval, bufferMs),
    bufferMs,
    stagingMs: stagingInterval,
    totalMs: bufferMs + stagingInterval,
    retriesMs: retryCount * retryWait,
  };
}

export const eventsConfig = {
  settings: {
    /** How tracked events are buffered, flushed and stored. */
    events: eventSettingsSchema.prefault({}),
  },
};
