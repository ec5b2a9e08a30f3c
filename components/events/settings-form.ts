import {
  EVENT_SETTINGS,
  eventSettingFields,
  type EventSetting,
  type EventSettings,
} from "@/lib/features/events/model/config";
import { durationText } from "@/lib/model/duration";
import { messageOf } from "@/lib/model/errors";
import { readDuration, readWholeNumber } from "@/lib/model/text/typed-input";
import { validate } from "@/lib/model/validate";

export type TypedSetting = Exclude<EventSetting, "aggregationEnabled">;
export type SettingsForm = Record<TypedSetting, string> & { aggregationEnabled: boolean };

export const LABELS: Record<EventSetting, string> = {
  eventBufferSize: "Events in a buffer",
  maxBufferBytes: "Bytes in a buffer",
  maxBuffers: "Buffers per collector",
  samplingInterval: "Check buffers every",
  maxFlushInterval: "Flush at least every",
  stagingInterval: "Move from staging every",
  retryCount: "Flush retries",
  retryWait: "Wait between retries",
  aggregationEnabled: "Count events for the chart",
};

export const FIELDS: Record<TypedSetting, { hint: string; duration?: true }> = {
  eventBufferSize: { hint: "A buffer with this many events is full." },
  maxBufferBytes: { hint: "So is one with this many bytes." },
  maxBuffers: { hint: "With all of these full, events are refused or dropped." },
  samplingInterval: { hint: "Each tick flushes the buffers that are idle or overdue.", duration: true },
  maxFlushInterval: { hint: "A buffer that has held events this long is overdue.", duration: true },
  stagingInterval: { hint: "An event can be searched once it has been moved.", duration: true },
  retryCount: { hint: "If the database refuses it. An outage spends none." },
  retryWait: { hint: "After each refusal.", duration: true },
};

export const TYPED_SETTINGS = Object.keys(FIELDS) as TypedSetting[];

export function formOf(settings: EventSettings): SettingsForm {
  const texts = TYPED_SETTINGS.map((key) => [
    key,
    (FIELDS[key].duration ? durationText : String)(settings[key]),
  ]);
  return { ...Object.fromEntries(texts), aggregationEnabled: settings.aggregationEnabled } as SettingsForm;
}

function readSetting(form: SettingsForm, key: EventSetting): unknown {
  if (key === "aggregationEnabled") return form[key];
  return (FIELDS[key].duration ? readDuration : readWholeNumber)(form[key]);
}

/** The settings, unless a field has an error. They are checked by the schemas that the server uses. */
export function readForm(form: SettingsForm): {
  settings?: EventSettings;
  errors: Partial<Record<EventSetting, string>>;
} {
  const values: Record<string, unknown> = {};
  const errors: Partial<Record<EventSetting, string>> = {};
  for (const key of EVENT_SETTINGS) {
    try {
      values[key] = validate(eventSettingFields[key], readSetting(form, key));
    } catch (error) {
      errors[key] = messageOf(error);
    }
  }
  return { settings: Object.keys(errors).length === 0 ? (values as EventSettings) : undefined, errors };
}
