import {
  EVENT_SETTINGS,
  eventSettingFields,
  type EventSetting,
  type EventSettings,
} from "@/lib/model/config-events";
import { durationText } from "@/lib/model/duration";

export type TypedSetting = Exclude<EventSetting, "aggregationEnabled">;
export type SettingsForm = Record<TypedSetting, string> & { aggregationEnabled: boolean };

export const FIELDS: Record<TypedSetting, { hint: string; duration?: true }> = {
  eventBufferSize: { hint: "A buffer with this many events is full." },
  maxBufferBytes: { hint: "So is one with this many bytes." },
  maxBuffers: { hint: "With all of these full, events are refused or dropped." },
  samplingInterval: { hint: "Between the ticks that find a buffer idle or overdue.", duration: true },
  maxFlushInterval: { hint: "A buffer that has held events this long is overdue.", duration: true },
  stagingInterval: { hint: "Between moves from staging to the event table.", duration: true },
  retryCount: { hint: "Retries of a refused flush. An outage spends none." },
  retryWait: { hint: "Between those retries.", duration: true },
};

export const TYPED_SETTINGS = Object.keys(FIELDS) as TypedSetting[];

export function formOf(settings: EventSettings): SettingsForm {
  const texts = TYPED_SETTINGS.map((key) => [
    key,
    (FIELDS[key].duration ? durationText : String)(settings[key]),
  ]);
  return { ...Object.fromEntries(texts), aggregationEnabled: settings.aggregationEnabled } as SettingsForm;
}

/** The settings, unless a field has an error. They are checked by the schemas that the server uses. */
export function readForm(form: SettingsForm): {
  settings?: EventSettings;
  errors: Partial<Record<EventSetting, string>>;
} {
  const values: Record<string, unknown> = {};
  const errors: Partial<Record<EventSetting, string>> = {};
  for (const key of EVENT_SETTINGS) {
    const typed = form[key];
    const isNumber = typeof typed === "string" && /^\s*\d[\d,]*\s*$/.test(typed);
    const parsed = eventSettingFields[key].safeParse(isNumber ? Number(typed.replaceAll(",", "")) : typed);
    if (parsed.success) values[key] = parsed.data;
    else errors[key] = parsed.error.issues[0]?.message;
  }
  return { settings: Object.keys(errors).length === 0 ? (values as EventSettings) : undefined, errors };
}
