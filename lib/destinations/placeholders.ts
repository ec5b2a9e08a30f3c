import { wallClock } from "../model/text/wall-clock";
import type { OutgoingReport } from "./model/declaration";

/**
 * Fills `{name}`, `{filename}`, `{id}`, `{date}` and `{time}` in a subject or a path. The last two are the due time in
 * the subscription's zone, as in `2030-01-31` and `08:30:00`. Other braces are left as they are.
 */
export function fillPlaceholders(
  template: string,
  { id, name, filename, dueAt, timezone }: OutgoingReport,
  clean = (value: string): string => value,
): string {
  const values = { id, name, filename, ...wallClock(dueAt, timezone) };
  return template.replace(/\{(name|filename|date|time|id)\}/g, (_, key: keyof typeof values) =>
    clean(values[key]),
  );
}
