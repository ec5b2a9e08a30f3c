import { expect, test } from "vitest";
import { backoffMs } from "./backoff";

const backoff = { base: 1000, max: 3_600_000, factor: 2 };

test("grows from its base, with jitter above it", () => {
  expect([1, 2, 3].map((failure) => backoffMs(backoff, failure, () => 0))).toEqual([1000, 2000, 4000]);
  expect(backoffMs(backoff, 1, () => 1)).toBe(1250);
});

test.each([31, 64, 1100])("attempt %i is capped, and still jittered", (failure) => {
  expect(backoffMs(backoff, failure, () => 0)).toBe(2_880_000);
  expect(backoffMs(backoff, failure, () => 1)).toBe(3_600_000);
});
