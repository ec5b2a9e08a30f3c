import { readDuration } from "../../../model/text/typed-input";

// A spreadsheet saves dates and times to CSV as its cells show them.

const MONTHS = "january february march april may june july august september october november december".split(
  " ",
);
const DATES = [
  /^(?<year>\d{4})[-/.](?<month>\d\d?)[-/.](?<day>\d\d?)$/,
  /^(?<day>\d\d?)\.(?<month>\d\d?)\.(?<year>\d{4})$/,
  /^(?<day>\d\d?)[ -](?<month>[a-z]{3,9})[ -](?<year>\d{4})$/i,
  /^(?<month>[a-z]{3,9}) (?<day>\d\d?),? (?<year>\d{4})$/i,
];

const two = (digits: string | number): string => String(digits).padStart(2, "0");

/** A date that can mean one day only, with any time of day, in ISO 8601. Other text is passed on, for the schema to judge. */
export function asIsoDate(cell: string): string {
  const [, date = cell, hour, minute = "", second = "00"] =
    /^(.{8,20}) (\d\d?):(\d\d)(?::(\d\d))?$/.exec(cell) ?? [];
  const { year, month = "", day = "" } = DATES.map((form) => form.exec(date)?.groups).find(Boolean) ?? {};
  if (!year) return cell;
  const number = Number(month) || MONTHS.findIndex((name) => name.startsWith(month.toLowerCase())) + 1;
  return `${year}-${two(number)}-${two(day)}${hour ? `T${two(hour)}:${minute}:${second}` : ""}`;
}

export function readDate(cell: string): string {
  const [unclear] = /^\d\d?[/-]\d\d?[/-]\d{2,4}\b/.exec(cell) ?? [];
  if (unclear)
    throw new Error(
      `"${unclear}" may have its day or its month first. Write it as 2030-01-31, or save the sheet as .xlsx`,
    );
  if (/^\d{5}(\.\d+)?$/.test(cell))
    throw new Error("is a number. Format the cell as a date, or write it as 2030-01-31");
  return asIsoDate(cell);
}

/** `0:15` is a quarter of an hour, as in a spreadsheet. */
export function readSpan(cell: string): number {
  const [, hours, minutes, seconds = 0] = /^(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?$/.exec(cell) ?? [];
  return readDuration(hours ? `${hours}h ${minutes}m ${seconds}s` : cell);
}
