import fc from "fast-check";
import { expect, test } from "vitest";
import { durationText, formatDuration, parseDuration } from "./duration";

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

const SEEDED = { seed: 9, numRuns: 3000 };

test("any value is a finite span or is refused", () => {
  const nearly = fc.string({ unit: fc.constantFrom(..."0019.-+e msmhdS\n٣"), maxLength: 8 });
  fc.assert(
    fc.property(fc.oneof(nearly, fc.anything()), (value) => {
      const ms = parseDuration(value);
      if (ms === undefined) return;
      expect(ms >= 0 && Number.isFinite(ms)).toBe(true);
      if (typeof value === "string") expect(value).not.toMatch(/[-+eS٣]/);
    }),
    SEEDED,
  );
});

test("a span is read back exactly as it is written, and shown without a fraction's tail", () => {
  fc.assert(
    fc.property(fc.nat(10 ** 6), fc.constantFrom(1, 1000, 60_000, 86_400_000), (count, unit) => {
      expect(parseDuration(durationText(count * unit))).toBe(count * unit);
      expect(formatDuration(count * unit)).toMatch(/^\d+(\.\d)? [a-z]+( \d+ [a-z]+)?$/);
    }),
    SEEDED,
  );
});
