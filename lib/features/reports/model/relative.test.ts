import { expect, test } from "vitest";
import { toParamsSchema } from "./params";
import { relativeChoices, resolveParams, resolveRelative } from "./relative";

const at =
  (dueAt: string, timezone = "UTC") =>
  (phrase: string, more = {}) => {
    const value = resolveRelative({ $relative: phrase, ...more }, { dueAt, timezone });
    return typeof value === "string" ? value : `${value.start} ${value.end}`;
  };

test.each([
  ["today", "2027-01-01"],
  ["yesterday", "2026-12-31"],
  ["  7 Days  ago", "2026-12-25"],
  ["all of yesterday", "2026-12-31 2026-12-31"],
  ["this week", "2026-12-28 2027-01-03"],
  ["last week", "2026-12-21 2026-12-27"],
  ["last 7 days", "2026-12-25 2026-12-31"],
  ["last month", "2026-12-01 2026-12-31"],
  ["last 12 months", "2026-01-01 2026-12-31"],
  ["next 2 months", "2027-02-01 2027-03-31"],
  ["last quarter", "2026-10-01 2026-12-31"],
  ["last year", "2026-01-01 2026-12-31"],
  ["start of last week", "2026-12-21"],
  ["end of this quarter", "2027-03-31"],
  ["due time", "2027-01-01T08:00:00.000Z"],
])("on New Year's Day, %s is %s", (phrase, value) => {
  expect(at("2027-01-01T08:00:00Z")(phrase)).toBe(value);
});

test("the day is that of the subscription's zone, also when its clocks change", () => {
  expect(at("2027-02-28T12:00:00Z", "Pacific/Auckland")("last month")).toBe("2027-02-01 2027-02-28");
  expect(at("2027-03-01T03:00:00Z", "America/New_York")("last month")).toBe("2027-01-01 2027-01-31");
  expect(at("2027-03-28T23:30:00Z", "Europe/London")("yesterday")).toBe("2027-03-28");
  expect(at("2027-10-31T23:30:00Z", "Europe/London")("yesterday")).toBe("2027-10-30");
  expect(at("2028-03-31T12:00:00Z")("end of last month")).toBe("2028-02-29");
  expect(at("2027-01-03T12:00:00Z")("last week", { weekStarts: "sunday" })).toBe("2026-12-27 2027-01-02");
});

test("a wrong phrase is refused with its param, and other values are left as they are", () => {
  const due = { dueAt: "2027-01-01T08:00:00Z", timezone: "UTC" };
  expect(() => resolveParams({ day: { $relative: "last weak" } }, due)).toThrow(
    /^params\.day: .*"last week"/,
  );
  for (const $relative of ["this 2 weeks", "last 0 days", "constructor", 7, null])
    expect(() => resolveParams({ day: { $relative } }, due)).toThrow("is not a relative date");
  expect(resolveParams({ word: "yesterday", day: { $relative: "yesterday" } }, due)).toEqual({
    word: "yesterday",
    day: "2026-12-31",
  });
});

test("each choice that a field offers gives a value of its type", () => {
  const types = { date: /^[\d-]{10}$/, period: /^[\d-]{10} [\d-]{10}$/, time: /Z$/ };
  for (const [type, form] of Object.entries(types)) {
    const choices = relativeChoices(toParamsSchema([{ name: "a", type, optional: true }]).properties.a);
    expect(choices).not.toEqual([]);
    for (const phrase of choices) expect(at("2027-01-01T08:00:00Z")(phrase)).toMatch(form);
  }
  expect(relativeChoices({ type: "string" })).toEqual([]);
});
