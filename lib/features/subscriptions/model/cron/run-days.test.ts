import fc from "fast-check";
import { expect, test } from "vitest";
import { wallClock } from "../../../../model/text/wall-clock";
import { WEEKDAYS, workingDaysOf } from "../../../calendars/model/days";
import { runsPerMinute } from "../../scheduling/forecast";
import { movedFrom, nextOccurrence, nextOccurrences, occurrencesOf } from "./cron";
import { keepDays } from "./run-days";

const [MINUTE, DAY] = [60_000, 86_400_000];

function calendarOf(dates: string[], weekend = ["SAT", "SUN"]) {
  const holidays = dates.toSorted().map((date) => ({ date }));
  return workingDaysOf({ name: "c", version: `${weekend} ${dates}`, weekend, holidays });
}
const uk = calendarOf(["2027-03-26", "2027-03-29", "2027-05-31", "2027-12-27", "2027-12-28", "2028-01-03"]);
const short = (at: Date | null) => at && `${at.toISOString().slice(0, 16)}Z`;
const runs = (timing, after: string, count: number) =>
  nextOccurrences({ timezone: "Europe/London", calendar: uk, ...timing }, new Date(after), count).map(short);

test.each([
  [
    "the last working day, before a bank holiday",
    "0 9 L * *",
    "before",
    "2027-05-01",
    ["2027-05-28T08:00Z", "2027-06-30T08:00Z"],
  ],
  [
    "the first working day of a year",
    "0 9 1 * *",
    "after",
    "2027-12-02",
    ["2028-01-04T09:00Z", "2028-02-01T09:00Z"],
  ],
  [
    "back into the year before",
    "0 9 1 * *",
    "before",
    "2027-12-02",
    ["2027-12-31T09:00Z", "2028-02-01T09:00Z"],
  ],
  ["on into the next year", "0 9 L 12 *", "after", "2028-12-01", ["2029-01-01T09:00Z", "2029-12-31T09:00Z"]],
  [
    "five days that become one",
    "0 9 * * *",
    "after",
    "2027-12-24T12:00Z",
    ["2027-12-29T09:00Z", "2027-12-30T09:00Z"],
  ],
  ["skipped over Christmas", "0 9 * * MON", "skip", "2027-12-21", ["2028-01-10T09:00Z"]],
  [
    "back over the clocks' jump",
    "0 9 * * MON",
    "before",
    "2027-03-23",
    ["2027-03-25T09:00Z", "2027-04-05T08:00Z"],
  ],
  [
    "on over the clocks' jump",
    "0 9 * * FRI",
    "after",
    "2027-03-23",
    ["2027-03-30T08:00Z", "2027-04-02T08:00Z"],
  ],
  ["from a time that the jump leaves out", "30 1 * * SUN", "after", "2027-03-23", ["2027-03-30T00:30Z"]],
  ["back over their return", "0 9 L * *", "before", "2027-10-01", ["2027-10-29T08:00Z", "2027-11-30T09:00Z"]],
  [
    "from a time that comes twice",
    "30 1 * * SUN",
    "after",
    "2027-10-28",
    ["2027-11-01T01:30Z", "2027-11-08T01:30Z"],
  ],
  ["a word for a cron", "@monthly", "after", "2027-04-02", ["2027-05-02T23:00Z"]],
])("%s", (_, cron, onHoliday, after, expected) => {
  expect(runs({ cron, onHoliday }, after, expected.length)).toEqual(expected);
});

test("a run that is moved onto a change of the clocks runs once", () => {
  const timing = { cron: "30 1 * * SAT", onHoliday: "after", calendar: calendarOf([], ["FRI", "SAT"]) };
  expect(runs(timing, "2027-03-26", 2)).toEqual(["2027-03-28T01:00Z", "2027-04-04T00:30Z"]);
  expect(runs(timing, "2027-10-29", 2)).toEqual(["2027-10-31T00:30Z", "2027-11-07T01:30Z"]);
});

test("with no calendar, only before and after avoid the weekend", () => {
  const timing = { cron: "0 9 L * *", calendar: null };
  expect(runs({ ...timing, onHoliday: "before" }, "2027-01-01", 1)).toEqual(["2027-01-29T09:00Z"]);
  expect(runs({ ...timing, onHoliday: "skip" }, "2027-01-01", 1)).toEqual(["2027-01-31T09:00Z"]);
});

test("a schedule that only names days off has no run", () => {
  expect(runs({ cron: "0 9 * * SAT,SUN", onHoliday: "skip" }, "2027-01-01", 1)).toEqual([]);
});

test("a moved run is for the time that its cron gave, and a merged one for its own", () => {
  const timing = { cron: "0 9 L * *", timezone: "Europe/London", calendar: uk, onHoliday: "before" };
  expect(short(movedFrom(timing, new Date("2027-10-29T08:00Z")))).toBe("2027-10-31T09:00Z");
  expect(movedFrom(timing, new Date("2027-11-30T09:00Z"))).toBeNull();
  expect(movedFrom({ ...timing, cron: "0 9 * * *" }, new Date("2027-10-29T08:00Z"))).toBeNull();
});

test("dates are days in the zone, and both ends are included", () => {
  const timing = { cron: "0 0,23 * * *", timezone: "Pacific/Auckland", calendar: null };
  const day = ["2027-01-09T11:00Z", "2027-01-10T10:00Z"];
  expect(runs({ ...timing, startAt: "2027-01-10", endAt: "2027-01-10" }, "2027-01-01", 5)).toEqual(day);
  const instants = { startAt: "2027-01-09T11:00:00.000Z", endAt: "2027-01-10T10:00:00.000Z" };
  expect(runs({ ...timing, ...instants }, "2027-01-01", 5)).toEqual(day);
  const times = { startAt: "2027-01-10T00:00:01", endAt: "2027-01-10T23:00:00" };
  expect(runs({ ...timing, ...times }, "2027-01-01", 5)).toEqual(day.slice(1));
});

// The oracle walks dates one by one, and knows nothing of croner.

const DAY_FIELDS: Record<string, (date: Date) => boolean> = {
  "* * *": () => true,
  "1 * *": (date) => date.getUTCDate() === 1,
  "L * *": (date) => new Date(+date + DAY).getUTCDate() === 1,
  "* * MON": (date) => date.getUTCDay() === 1,
  "* * FRI-SUN": (date) => [5, 6, 0].includes(date.getUTCDay()),
  "28,31 * *": (date) => [28, 31].includes(date.getUTCDate()),
};
const dateAt = (start: string, days: number) =>
  new Date(Date.parse(start) + days * DAY).toISOString().slice(0, 10);

/** For each date that the cron names, the date on which it runs. */
function byWalking({ start, days, onHoliday }, { offsets, weekend }): Map<string, string> {
  const isOff = (day: number) =>
    offsets.includes(day) || weekend.includes(WEEKDAYS[new Date(dateAt(start, day)).getUTCDay()]);
  const found = new Map();
  for (let named = -60; named < 120; named++) {
    if (!DAY_FIELDS[days](new Date(dateAt(start, named))) || (onHoliday === "skip" && isOff(named))) continue;
    let day = named;
    while (isOff(day)) day += onHoliday === "after" ? 1 : -1;
    found.set(dateAt(start, named), dateAt(start, day));
  }
  return found;
}

const daysOff = fc.record({
  offsets: fc.uniqueArray(fc.integer({ min: 0, max: 24 }), { maxLength: 12 }),
  weekend: fc.constantFrom(["SAT", "SUN"], ["FRI", "SAT"], ["SUN"], []),
});
const cases = fc.record({
  // Each is followed by the end of a year, or by a change of the clocks in most of the zones.
  start: fc.constantFrom("2027-12-18", "2028-12-20", "2027-03-12", "2027-10-20", "2027-09-20"),
  timezone: fc.constantFrom(
    "Europe/London",
    "America/New_York",
    "Australia/Lord_Howe",
    "Pacific/Kiritimati",
    "America/Santiago",
  ),
  days: fc.constantFrom(...Object.keys(DAY_FIELDS)),
  hours: fc.constantFrom(["04"], ["09", "23"]),
  onHoliday: fc.constantFrom("skip", "before", "after"),
});
const timingOf = ({ start, timezone, days, hours, onHoliday }, { offsets, weekend }) => ({
  cron: `15 ${hours.map(Number)} ${days}`,
  timezone,
  onHoliday,
  calendar: calendarOf(
    offsets.map((day) => dateAt(start, day)),
    weekend,
  ),
});
function between(timing, from: Date, to: Date): Date[] {
  const found = [];
  for (let at = nextOccurrence(timing, from); at && at <= to; at = nextOccurrence(timing, at)) found.push(at);
  return found;
}
const onClocks = (at: Date, timezone: string) => Object.values(wallClock(at, timezone)).join(" ");

test("runs fall on the days that a walk through the calendar gives, at their own time", () => {
  const agrees = fc.property(cases, daysOff, (given, off) => {
    const [startAt, endAt] = [given.start, dateAt(given.start, 24)];
    const dates = [...new Set(byWalking(given, off).values())].filter(
      (date) => date >= startAt && date <= endAt,
    );
    const timing = { ...timingOf(given, off), startAt, endAt };
    const found = nextOccurrences(timing, new Date("2026-01-01"), 100);
    expect(found.map((at) => onClocks(at, given.timezone))).toEqual(
      dates.sort().flatMap((date) => given.hours.map((hour) => `${date} ${hour}:15:00`)),
    );
  });
  fc.assert(agrees, { seed: 20_270_104, numRuns: 150 });
});

test("a change of calendar at any moment reports on no day twice, and loses none", () => {
  const sparse = cases.filter(({ days, onHoliday }) => onHoliday !== "skip" && /^[1L]|MON/.test(days));
  const holds = fc.property(sparse, daysOff, daysOff, fc.nat(24 * 24), (given, offBefore, offAfter, hour) => {
    const [before, after] = [timingOf(given, offBefore), timingOf(given, offAfter)];
    const at = (days: number) => new Date(Date.parse(given.start) + days * DAY);
    const now = at(hour / 24);
    const kept = { ...after, keptDays: keepDays(before, after, now) };
    const reported = [
      ...between(before, at(-20), now).map((run) => movedFrom(before, run) ?? run),
      ...between(kept, now, at(50)).map((run) => movedFrom(kept, run) ?? run),
    ].map((run) => onClocks(run, given.timezone));
    expect(new Set(reported).size).toBe(reported.length);

    const [was, becomes] = [byWalking(given, offBefore), byWalking(given, offAfter)];
    const days = [...was.values(), ...becomes.values()];
    const mayMerge = new Set(days).size < new Set([...was, ...becomes].map(String)).size;
    for (const named of was.keys()) {
      if (mayMerge || named < given.start || named > dateAt(given.start, 30)) continue;
      for (const each of given.hours) expect(reported).toContain(`${named} ${each}:15:00`);
    }
  });
  fc.assert(holds, { seed: 20_270_104, numRuns: 300 });
});

test.each([
  ["has run", "2027-01-30T12:00Z", calendarOf([], []), "2027-02-28T09:00Z"],
  ["would move into the past", "2027-01-28T15:00Z", calendarOf(["2027-01-29"]), "2027-01-29T09:00Z"],
  ["can still move", "2027-01-28T08:00Z", calendarOf(["2027-01-29"]), "2027-01-28T09:00Z"],
])("January's last working day, when a new calendar comes and it %s", (_, now, calendar, expected) => {
  const before = { cron: "0 9 L * *", timezone: "UTC", onHoliday: "before", calendar: calendarOf([]) };
  const keptDays = keepDays(before, { ...before, calendar }, new Date(now));
  expect(short(nextOccurrence({ ...before, calendar, keptDays }, new Date(now)))).toBe(expected);
});

test("the forecast is what stepping through each schedule gives", async () => {
  const agrees = fc.asyncProperty(cases, daysOff, fc.nat(20), async (given, off, day) => {
    const now = new Date(dateAt(given.start, day));
    const timing = {
      ...timingOf(given, off),
      startAt: dateAt(given.start, 4),
      endAt: dateAt(given.start, 22),
    };
    const next = occurrencesOf(timing);
    const stepped = [];
    for (let at = next(now); at && +at <= +now + 7 * DAY; at = next(at))
      stepped.push((at - now) / MINUTE - 1);
    const counts = await runsPerMinute([{ ...timing, offsets: [[0, 1]] }], now);
    expect(counts.flatMap((count, minute) => Array(count).fill(minute))).toEqual(stepped);
  });
  await fc.assert(agrees, { seed: 20_270_104, numRuns: 60 });
});
