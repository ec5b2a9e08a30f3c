import { expect, test } from "vitest";
import { readIcs } from "./read-ics";
import { readUpload } from "./read-upload";

const NOW = new Date("2027-01-04T12:00Z");

const event = (...lines: string[]) => ["BEGIN:VEVENT", ...lines, "END:VEVENT"];
const file = (...lines: (string | string[])[]) =>
  ["BEGIN:VCALENDAR", "VERSION:2.0", ...lines.flat(), "END:VCALENDAR", ""].join("\r\n");
const datesIn = (text: string) => readIcs(text, NOW).holidays.map(({ date }) => date);
const day = (date: string) => `DTSTART;VALUE=DATE:${date}`;

test.each([
  ["an end that is not included", [day("20270503"), "DTEND;VALUE=DATE:20270504"], ["2027-05-03"]],
  ["no end", [day("20270503")], ["2027-05-03"]],
  ["an end on its own date", [day("20270503"), "DTEND;VALUE=DATE:20270503"], ["2027-05-03"]],
  ["no VALUE=DATE", ["DTSTART:20270503", "DTEND:20270504"], ["2027-05-03"]],
  [
    "several days",
    [day("20271231"), "DTEND;VALUE=DATE:20280103"],
    ["2027-12-31", "2028-01-01", "2028-01-02"],
  ],
  ["a duration", [day("20271224"), "DURATION:P2D"], ["2027-12-24", "2027-12-25"]],
  [
    "midnights in a zone of Windows",
    ['DTSTART;TZID="GMT Standard Time":20270503T000000', 'DTEND;TZID="GMT Standard Time":20270504T000000'],
    ["2027-05-03"],
  ],
  [
    "Outlook's all-day flag on times in UTC",
    ["DTSTART:20270502T230000Z", "DTEND:20270503T230000Z", "X-MICROSOFT-CDO-ALLDAYEVENT:TRUE"],
    ["2027-05-03"],
  ],
  ["an end at 23:59", ["DTSTART:20270503T000000", "DTEND:20270503T235900"], ["2027-05-03"]],
  [
    "times on either side of whole days",
    ["DTSTART:20271224T130000", "DTEND:20271227T090000"],
    ["2027-12-25", "2027-12-26"],
  ],
  ["a yearly rule", [day("20271225"), "RRULE:FREQ=YEARLY;COUNT=2"], ["2027-12-25", "2028-12-25"]],
  [
    "the last Monday of May",
    [day("20270531"), "RRULE:FREQ=YEARLY;BYMONTH=5;BYDAY=-1MO;UNTIL=20290101"],
    ["2027-05-31", "2028-05-29"],
  ],
  [
    "Outlook's fourth Thursday",
    [day("20271125"), "RRULE:FREQ=YEARLY;COUNT=2;BYDAY=TH;BYMONTH=11;BYSETPOS=4"],
    ["2027-11-25", "2028-11-23"],
  ],
  [
    "a leap day each year",
    [day("20280229"), "RRULE:FREQ=YEARLY;UNTIL=20330101"],
    ["2028-02-29", "2032-02-29"],
  ],
  [
    "an exception",
    [day("20271225"), "RRULE:FREQ=YEARLY;COUNT=3", "EXDATE;VALUE=DATE:20281225"],
    ["2027-12-25", "2029-12-25"],
  ],
  [
    "a list of dates",
    [day("20270326"), "RDATE;VALUE=DATE:20280414,20290330"],
    ["2027-03-26", "2028-04-14", "2029-03-30"],
  ],
])("an event with %s", (_, lines, dates) => {
  expect(datesIn(file(event("UID:1", ...lines)))).toEqual(dates);
});

test("one of a series may be moved or cancelled, and another series is unaffected", () => {
  const text = file(
    event("UID:a", "RECURRENCE-ID;VALUE=DATE:20271225", day("20271227"), "SUMMARY:In lieu"),
    event("UID:a", day("20261225"), "RRULE:FREQ=YEARLY;COUNT=3", "SUMMARY:Christmas"),
    event("UID:a", "RECURRENCE-ID;VALUE=DATE:20281225", day("20281225"), "STATUS:CANCELLED"),
    event("UID:b", day("20281225"), "RRULE:FREQ=YEARLY;COUNT=1", "SUMMARY:Closed"),
  );
  expect(readIcs(text, NOW).holidays).toEqual([
    { date: "2026-12-25", name: "Christmas" },
    { date: "2027-12-27", name: "In lieu" },
    { date: "2028-12-25", name: "Closed" },
  ]);
});

test("names are unfolded and unescaped, in any line ending, and from each calendar of a file", () => {
  const first = file(event(day("20270501"), "SUMMARY;LANGUAGE=fr:Fête du trav", " ail\\, férié"));
  const text = `\n${first}${file(event(day("20271130"), "SUMMARY:St Andrew’s Day"))}\n`;
  for (const each of [text, text.replaceAll("\r", "")])
    expect(readIcs(each, NOW).holidays.map(({ name }) => name)).toEqual([
      "Fête du travail, férié",
      "St Andrew’s Day",
    ]);
});

test("times in UTC are read in the zone that the file names", () => {
  const lines = event("DTSTART:20270502T150000Z", "DTEND:20270503T150000Z");
  expect(datesIn(file("X-WR-TIMEZONE:Asia/Tokyo", lines))).toEqual(["2027-05-03"]);
});

test("what is no day off is left out, and named", () => {
  const { holidays, notes } = readIcs(
    file(
      event("UID:1", day("19700101"), "RRULE:FREQ=YEARLY", "SUMMARY:New Year", "DESCRIPTION:Public holiday"),
      event(
        "UID:2",
        day("20270214"),
        "SUMMARY:Valentine's Day",
        "DESCRIPTION:Observance\\nTo hide observances",
      ),
      event("UID:3", day("20270601"), "SUMMARY:Outing", "STATUS:CANCELLED"),
      event(
        "UID:4",
        "DTSTART:20270104T090000Z",
        "DTEND:20270104T100000Z",
        "RRULE:FREQ=SECONDLY",
        "SUMMARY:Stand-up",
      ),
    ),
    NOW,
  );
  expect(holidays.map(({ date }) => date)).toEqual(
    Array.from({ length: 21 }, (_, year) => `${2017 + year}-01-01`),
  );
  expect(notes).toEqual([
    `Left out 1 observance that the feed does not call a holiday: "Valentine's Day".`,
    'Left out 1 cancelled event: "Outing".',
    'Left out 1 event shorter than a whole day: "Stand-up".',
    "Events that repeat are listed until 2037-12-31.",
  ]);
});

test.each([
  ["", /not an \.ics file/],
  ["<!doctype html><title>Sign in</title>", /not an \.ics file/],
  [file(event(day("20270503"))).slice(0, -20), /The file cannot be read/],
  [file(), /no event that fills a whole day/],
  [file(event("SUMMARY:Lost")), /"Lost" cannot be read: it has no DTSTART/],
  [file(event("SUMMARY:Typo", day("20270230"))), /"Typo" cannot be read: its DTSTART is no date/],
  [file(event("SUMMARY:Dashes", day("2027-05-03"))), /"Dashes" cannot be read: its DTSTART is no date/],
  [
    file(event("SUMMARY:Back", day("20270503"), "DTEND;VALUE=DATE:20270501")),
    /"Back" cannot be read: it ends before it starts/,
  ],
  [
    file(event("SUMMARY:Shut", day("20170101"), "DTEND;VALUE=DATE:99990101")),
    /"Shut" .* limit of 5,000 holidays/,
  ],
])("a bad file is refused with its cause (%#)", (text, cause) => {
  expect(() => readIcs(text, NOW)).toThrow(cause);
});

test("a rule whose date never comes does not hang the reader", { tags: ["slow"] }, () => {
  const never = event("SUMMARY:Never", day("20270101"), "RRULE:FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30");
  expect(() => readIcs(file(never), NOW)).toThrow(/"Never" cannot be read/);
});

test("an upload's fault comes back from its thread", async () => {
  await expect(readUpload(Buffer.from("Not a calendar"), NOW)).rejects.toMatchObject({
    code: "invalid",
    message: expect.stringContaining("BEGIN:VCALENDAR"),
  });
});
