import { expect, test } from "vitest";
import { durationText, formatDuration } from "../duration";
import { faultOf, jsonBody, readDecimal, readDuration, readJson, readWholeNumber } from "./typed-input";

test.each([
  ["90s", 90_000],
  [" 1.5H ", 5_400_000],
  ["5 minutes", 300_000],
  ["1h30m", 5_400_000],
  ["2 weeks", 14 * 86_400_000],
  ["0", 0],
])("the duration %j is %d ms", (text, ms) => {
  expect(readDuration(text)).toBe(ms);
});

test("a duration reads back as the console shows it and as a form is filled", () => {
  for (const ms of [0, 250, 4200, 69_000, 7_500_000, 90_000_000]) {
    expect(readDuration(formatDuration(ms))).toBe(ms);
    expect(readDuration(durationText(ms))).toBe(ms);
  }
});

test.each([
  ["15", '"15" needs a unit, such as 15s, 15m or 15h'],
  ["1.5", "needs a unit"],
  ["1,5", "has a comma"],
  ["1,500ms", "has a comma"],
  ["-5m", "is negative"],
  ["1h30", "is no duration"],
  ["1:30", "is no duration"],
  ["1e3s", "is no duration"],
  ["1 month", "is no duration"],
  ["5m 5m", "is no duration"],
  ["1 500 ms", "is no duration"],
  ["0.1ms", "less than a millisecond"],
  [" ", "is empty"],
])("the duration %j is refused", (text, cause) => {
  expect(faultOf(readDuration, text)).toContain(cause);
});

test("a refusal starts with the field's name", () => {
  expect(() => readDuration("15", "spread")).toThrow(/^spread: "15" needs a unit/);
});

test("a number has one reading, or is refused", () => {
  expect([" 15 ", "-3", "1,500", "007"].map((text) => readWholeNumber(text))).toEqual([15, -3, 1500, 7]);
  for (const text of ["1,5", "0,500", "1.000", "1.5", "1e3", "0x10", "1 000", "12abc", "9007199254740993"])
    expect(faultOf(readWholeNumber, text)).toContain(`"${text}"`);
  expect(["1.5", ".5", "20"].map((text) => readDecimal(text))).toEqual([1.5, 0.5, 20]);
  for (const text of ["1,5", "1,500", "1e3", "Infinity"])
    expect(faultOf(readDecimal, text)).toContain(`"${text}"`);
});

test("JSON that is kept as a value is refused if a number would change", () => {
  for (const number of [
    "1234567890123456789",
    "9007199254740993.0",
    "0.12345678901234567890",
    "1e400",
    "1e-400",
  ])
    expect(faultOf(readJson, `{"a":[-${number}]}`)).toContain(`the number ${number},`);
  const exact = '[1.50, 1e3, 0.0, 0.1, 1e21, 9007199254740992, 1.5E-7, true, "\\"1234567890123456789"]';
  expect(readJson(exact)).toEqual(JSON.parse(exact));
  expect(() => readJson("{", "params")).toThrow(/^params: is not JSON/);
});

test("JSON that is kept as text is sent digit for digit, and cannot add a field", () => {
  const payload = '{"id": 1234567890123456789}';
  expect(jsonBody({ task: "a", key: undefined }, { payload })).toBe(`{"task":"a","payload":${payload}}`);
  expect(jsonBody({}, { payload })).toBe(`{"payload":${payload}}`);
  expect(() => jsonBody({}, { payload: '1,"task":"b"' })).toThrow(/^payload: is not JSON/);
});
