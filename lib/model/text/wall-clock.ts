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
