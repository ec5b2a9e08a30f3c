import { expect, test } from "vitest";
import { parseConfig } from "../parse-config";
import { dueAt, isOverdue } from "./due";

const parse = (given) => parseConfig({ tasks: [{ name: "t", run() {}, expect: given }] }).tasks[0].expect;
const counted = (given, from, met) => ({
  expect: parse(given),
  countsFrom: new Date(from),
  metAt: met && new Date(met),
});
const SIX = { by: "0 6 * * *", timezone: "Europe/Paris" };
const LONG_AGO = "2029-01-01T00:00Z";

test.each([
  ["from its deploy", { every: "1d" }, "2030-01-10T12:00Z", null, "2030-01-11T12:00Z"],
  [
    "from its deploy, not from an old job",
    { every: "1d" },
    "2030-01-10T12:00Z",
    LONG_AGO,
    "2030-01-11T12:00Z",
  ],
  ["from its last job", { every: "1d" }, LONG_AGO, "2030-01-10T02:00Z", "2030-01-11T02:00Z"],
  ["at the first deadline", SIX, "2030-01-10T12:00Z", null, "2030-01-11T05:00Z"],
  ["a day after the deadline that it met", SIX, LONG_AGO, "2030-01-10T02:00Z", "2030-01-11T05:00Z"],
  ["a day after one that it met exactly", SIX, LONG_AGO, "2030-01-10T05:00Z", "2030-01-11T05:00Z"],
  [
    "a day after one that it met before the deploy",
    SIX,
    "2030-01-10T04:50Z",
    "2030-01-10T02:00Z",
    "2030-01-11T05:00Z",
  ],
  [
    "a day after one that it met in the grace",
    { ...SIX, grace: "1h" },
    LONG_AGO,
    "2030-01-10T05:30Z",
    "2030-01-11T05:00Z",
  ],
  ["23 hours on in spring", SIX, LONG_AGO, "2030-03-30T02:00Z", "2030-03-31T04:00Z"],
  ["25 hours on in autumn", SIX, LONG_AGO, "2030-10-26T02:00Z", "2030-10-27T05:00Z"],
  [
    "at the jump, for a time that does not exist",
    { ...SIX, by: "30 2 * * *" },
    LONG_AGO,
    "2030-03-30T00:00Z",
    "2030-03-31T01:00Z",
  ],
  [
    "once, for a time that comes twice",
    { ...SIX, by: "30 2 * * *" },
    LONG_AGO,
    "2030-10-27T00:00Z",
    "2030-10-28T01:30Z",
  ],
  ["on Monday, after Friday", { by: "0 6 * * MON-FRI" }, LONG_AGO, "2030-01-11T02:00Z", "2030-01-14T06:00Z"],
])("it is due %s", (_what, given, from, met, due) => {
  expect(new Date(dueAt(counted(given, from, met)))).toEqual(new Date(due));
});

test("a daily job may take longer than yesterday, on the night that the clocks go back", () => {
  const daily = counted({ every: "1d" }, LONG_AGO, "2030-10-26T02:10Z");
  expect(isOverdue(daily, Date.parse("2030-10-27T03:40Z"))).toBe(false);
  expect(isOverdue(daily, Date.parse("2030-10-27T04:11Z"))).toBe(true);
});

test.each([
  ["1d", 'tasks[0].expect: expected { every: "1d" } or { by:'],
  [{}, 'tasks[0].expect: expected { every: "1d" } or { by:'],
  [{ evry: "1d" }, 'unknown key "evry". Did you mean "every"?'],
  [{ every: "daily" }, "tasks[0].expect.every: expected a duration"],
  [{ every: 0 }, "tasks[0].expect.every: expected a duration from"],
  [{ every: "1d", by: "0 6 * * *" }, "either every or by"],
  [{ every: "1d", timezone: "UTC" }, "tasks[0].expect.timezone: goes only with by"],
  [{ by: "06:00" }, "tasks[0].expect.by: expected five fields"],
  [{ by: "0 6 * * *", timezone: "Paris" }, 'tasks[0].expect.timezone: "Paris" is not an IANA time zone'],
])("the expect %j is refused", (given, message) => {
  expect(() => parse(given)).toThrow(message);
  const checkIns = [{ name: "c", expect: given }];
  expect(() => parseConfig({ checkIns })).toThrow(message.replace("tasks", "checkIns"));
});

test("a check-in needs an expect, and a name of its own", () => {
  expect(() => parseConfig({ checkIns: [{ name: "c" }] })).toThrow("checkIns[0].expect: expected {");
  const twice = Array(2).fill({ name: "c", expect: { every: "1d" } });
  expect(() => parseConfig({ checkIns: twice })).toThrow('"c" is declared twice');
});
