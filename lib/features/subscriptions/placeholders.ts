export interface Placeholders {
  name: string;
  filename: string;
  /** The due date and time in the subscription's zone: `2030-01-31` and `08:30:00`. */
  date: string;
  time: string;
  id: string;
}

const formats = new Map<string, Intl.DateTimeFormat>();

/** A time as the clocks of a zone show it. */
export function wallClock(at: Date, timeZone: string): { date: string; time: string } {
  const two = "2-digit";
  const format =
    formats.get(timeZone) ??
    new Intl.DateTimeFormat("en-US", {
      timeZone,
      hourCycle: "h23",
      year: "numeric",
      month: two,
      day: two,
      hour: two,
      minute: two,
      second: two,
    });
  formats.set(timeZone, format);
  const {
    year = "",
    month,
    day,
    hour,
    minute,
    second,
  } = Object.fromEntries(format.formatToParts(at).map(({ type, value }) => [type, value]));
  return { date: `${year.padStart(4, "0")}-${month}-${day}`, time: `${hour}:${minute}:${second}` };
}

/** Fills `{name}`, `{date}` and the like in a subject or a path. Other braces are left as they are. */
export function fillPlaceholders(
  template: string,
  values: Placeholders,
  clean = (value: string): string => value,
): string {
  return template.replace(/\{(name|filename|date|time|id)\}/g, (_, key: keyof Placeholders) =>
    clean(values[key]),
  );
}
