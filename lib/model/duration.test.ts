import { expect, test } from "vitest";
import { formatDuration, parseDuration } from "./duration";

test.each([
  ["250ms", 250],
  ["1.5s", 1500],
  ["10m", 600_000],
  ["2h", 7_200_000],
  ["7d", 604_800_000],
  [40, 40],
])("%s is %i ms", (text, ms) => expect(parseDuration(text)).toBe(ms));

test.each(["", "10", "-1s", "1w", "1e3s", "s", "1m30s", -1, NaN, Infinity, null])(
  "%s is no duration",
  (value) => {
    expect(parseDuration(value)).toBeUndefined();
  },
);

test.each([
  [999.6, "1 s"],
  [4290, "4.2 s"],
  [59_999, "59 s"],
  [69_000, "1 min 9 s"],
  [7_500_000, "2 h 5 min"],
  [604_800_000, "7 d"],
  [-5, "0 ms"],
])("%d ms reads %s", (ms, text) => expect(formatDuration(ms)).toBe(text));
