import { holidayDateSchema, sortHolidays, type Holiday } from "@/lib/features/calendars/model/calendar";
import { cutShort } from "@/lib/model/text/words";

export function toLines(holidays: readonly Holiday[]): string {
  return holidays.map(({ date, name }) => `${date} ${name}`.trim()).join("\n");
}

/** A line is a date and its name, or several dates. Cells that are pasted from a sheet are read too. */
export function readLines(text: string): { holidays: Holiday[]; fault?: string } {
  const holidays: Holiday[] = [];
  for (const [index, line] of text.split("\n").entries()) {
    const [, dates = "", name = ""] = /^((?:[\s,;]*\d{4}-\d\d-\d\d(?!\d))*)[\s,;:]*(.*)/.exec(line) ?? [];
    const found = dates.match(/[\d-]+/g) ?? [];
    const refuse = (why: string): { holidays: Holiday[]; fault: string } => ({
      holidays: [],
      fault: `Line ${index + 1}: ${why}`,
    });
    const wrong = found.find((date) => !holidayDateSchema.safeParse(date).success);
    if (wrong) return refuse(`there is no day ${wrong}.`);
    if (name && found.length === 0)
      return refuse(`"${cutShort(name, 30)}" does not begin with a date such as 2027-05-03.`);
    if (/\d{4}-\d\d-\d\d/.test(name)) return refuse("give each day of a range a line of its own.");
    holidays.push(...found.map((date) => ({ date, name: name.trim() })));
  }
  return { holidays: sortHolidays(holidays) };
}
