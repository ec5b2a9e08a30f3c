import * as z from "zod";
import { durationMs, strictObject, wholeNumber } from "../../../model/validate";

const MIB = 2 ** 20;

/** Each setting without its default, which is how an operator's change is checked. */
export const eventSettingFields = {
  eventBufferSize: wholeNumber(1, 100_000),
  maxBuffers: wholeNumber(1, 100),
  /** At least enough for the largest event. */
  maxBufferBytes: wholeNumber(2 * MIB, 64 * MIB),
  samplingInterval: durationMs("10ms", "10m"),
  maxFlushInterval: durationMs("10ms", "1h"),
  stagingInterval: durationMs("10ms", "1h"),
  retryCount: wholeNumber(0, 100),
  retryWait: durationMs("10ms", "10m"),
  aggregationEnabled: z.boolean({ error: "expected true or false" }),
};

export const eventSettingsSchema = strictObject({
  eventBufferSize: eventSettingFields.eventBufferSize.default(10_000),
  maxBuffers: eventSettingFields.maxBuffers.default(5),
  maxBufferBytes: eventSettingFields.maxBufferBytes.default(8 * MIB),
  samplingInterval: eventSettingFields.samplingInterval.prefault("250ms"),
  maxFlushInterval: eventSettingFields.maxFlushInterval.prefault("1s"),
  stagingInterval: eventSettingFields.stagingInterval.prefault("500ms"),
  retryCount: eventSettingFields.retryCount.default(5),
  retryWait: eventSettingFields.retryWait.prefault("1s"),
  aggregationEnabled: eventSettingFields.aggregationEnabled.default(true),
});
export type EventSettings = z.output<typeof eventSettingsSchema>;
export type EventSetting = keyof EventSettings;

export const EVENT_SETTINGS = Object.keys(eventSettingFields) as EventSetting[];

/** How many ticks a buffer may hold events for before it is overdue. */
export function ticksUntilOverdue({ maxFlushInterval, samplingInterval }: EventSettings): number {
  return Math.ceil(maxFlushInterval / samplingInterval);
}

/** The longest that the settings let an event wait. The time that the two writes take comes on top. */
export interface WorstCase {
  /** In a buffer that nothing else arrives in, and in one that never falls idle. */
  loneMs: number;
  bufferMs: number;
  stagingMs: number;
  totalMs: number;
  /** How long a flush that the database refuses is tried for. One that meets an outage is tried until that ends. */
  retriesMs: number;
}

export function worstCase(settings: EventSettings): WorstCase {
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

export const eventsConfig = { settings: { events: eventSettingsSchema.prefault({}) } };
